package v2

// Finding files by name, at once or as the user types.
var (
	FuzzyFileSearch = request[FuzzyFileSearchParams, FuzzyFileSearchResponse]("fuzzyFileSearch", stable)

	FuzzySessionStart = request[FuzzyFileSearchSessionStartParams, FuzzyFileSearchSessionStartResponse](
		"fuzzyFileSearch/sessionStart", experimental)
	FuzzySessionUpdate = request[FuzzyFileSearchSessionUpdateParams, FuzzyFileSearchSessionUpdateResponse](
		"fuzzyFileSearch/sessionUpdate", experimental)
	FuzzySessionStop = request[FuzzyFileSearchSessionStopParams, FuzzyFileSearchSessionStopResponse](
		"fuzzyFileSearch/sessionStop", experimental)

	FuzzySessionUpdated   = notification[FuzzyFileSearchSessionUpdatedNotification]("fuzzyFileSearch/sessionUpdated", stable)
	FuzzySessionCompleted = notification[FuzzyFileSearchSessionCompletedNotification]("fuzzyFileSearch/sessionCompleted", stable)
)

// FuzzyFileSearchParams finds the 50 paths that best fit a query. What Git ignores is left out.
type FuzzyFileSearchParams struct {
	// Query has at most 256 characters. Those of each word must occur in a path in order, in any case.
	Query string   `json:"query"`
	Roots []string `json:"roots"`
	// CancellationToken ends a running search that has the same token. That one answers with no files.
	CancellationToken string `json:"cancellationToken,omitzero"`
}

// FuzzyFileSearchResponse holds the matches, best first.
type FuzzyFileSearchResponse struct {
	Files []FuzzyFileSearchResult `json:"files"`
}

// FuzzyFileSearchResult is one match.
type FuzzyFileSearchResult struct {
	Root string `json:"root"`
	// Path is relative to the root.
	Path      string                   `json:"path"`
	MatchType FuzzyFileSearchMatchType `json:"match_type"`
	FileName  string                   `json:"file_name"`
	Score     uint32                   `json:"score"`
	// Indices are the positions of the matched characters in the path, counted in code points.
	Indices []int `json:"indices"`
}

// FuzzyFileSearchMatchType is what a match is.
type FuzzyFileSearchMatchType string

// The types of match.
const (
	MatchFile      FuzzyFileSearchMatchType = "file"
	MatchDirectory FuzzyFileSearchMatchType = "directory"
)

// Enum lists the types.
func (FuzzyFileSearchMatchType) Enum() []string { return enum(MatchFile, MatchDirectory) }

// FuzzyFileSearchSessionStartParams opens a search whose query will change. It replaces one with the same id.
type FuzzyFileSearchSessionStartParams struct {
	SessionID string   `json:"sessionId"`
	Roots     []string `json:"roots"`
}

// FuzzyFileSearchSessionStartResponse is empty.
type FuzzyFileSearchSessionStartResponse struct{}

// FuzzyFileSearchSessionUpdateParams sets a session's query. The search for the last one is dropped.
type FuzzyFileSearchSessionUpdateParams struct {
	SessionID string `json:"sessionId"`
	Query     string `json:"query"`
}

// FuzzyFileSearchSessionUpdateResponse is empty. The matches follow as a notification.
type FuzzyFileSearchSessionUpdateResponse struct{}

// FuzzyFileSearchSessionStopParams ends a session. An unknown id is no error.
type FuzzyFileSearchSessionStopParams struct {
	SessionID string `json:"sessionId"`
}

// FuzzyFileSearchSessionStopResponse is empty.
type FuzzyFileSearchSessionStopResponse struct{}

// FuzzyFileSearchSessionUpdatedNotification holds the matches for a session's query, best first.
type FuzzyFileSearchSessionUpdatedNotification struct {
	SessionID string                  `json:"sessionId"`
	Query     string                  `json:"query"`
	Files     []FuzzyFileSearchResult `json:"files"`
}

// FuzzyFileSearchSessionCompletedNotification says that the last matches are final.
type FuzzyFileSearchSessionCompletedNotification struct {
	SessionID string `json:"sessionId"`
}
