package approval

import (
	"fmt"
	"strings"
)

var modeSummaries = map[Mode]string{
	ModeUntrusted: "Every command and edit that no rule allows is put up for approval before it runs.",
	ModeOnRequest: "Work that stays inside the sandbox runs without a question.",
	ModeGranular:  "Work that stays inside the sandbox runs without a question. Each category below either may be put up for approval or is refused at once.",
	ModeNever:     "Nobody will be asked anything, and whatever would need approval is refused. Do what the limits allow, and report what they kept you from.",
}

// Guidance tells the model about the policy. available holds the cases that the thread's tools can
// give rise to; each is taught if the grid lets it succeed.
func (p Policy) Guidance(confined bool, available ...*Case) string {
	var text strings.Builder
	fmt.Fprintf(&text, "The approval policy is `%s`. %s\n", p.Mode, modeSummaries[p.Mode])
	if p.Mode == ModeGranular {
		for _, category := range Categories {
			fate := "refused, so do not try"
			if p.MayAsk(category) {
				fate = "may be asked"
			}
			fmt.Fprintf(&text, "- `%s` (%s): %s\n", category.Name, category.Covers, fate)
		}
	}
	for _, c := range available {
		if c.lesson != "" && p.Decide(c, confined) == Ask {
			text.WriteString(c.lesson + "\n")
		}
	}
	if p.Decide(Escalation, confined) != Ask {
		text.WriteString("Leave `sandbox_permissions` unset.\n")
	}
	if p.Mode != ModeNever {
		text.WriteString("A refusal is an answer: do not seek the same effect by another route.\n")
	}
	return text.String()
}
