package item

import "strings"

// Input is one piece of a user's message: a Text, Image, LocalImage, Skill or Mention.
type Input interface{ isInput() }

// Text is typed text. Elements mark spans that the client draws specially.
type Text struct {
	Text     string
	Elements []TextElement
}

// TextElement is a span of a Text, in bytes.
type TextElement struct {
	Start, End  uint
	Placeholder *string
}

// Image is an image given by URL, usually a data URL.
type Image struct{ URL, Detail string }

// LocalImage is an image file on the server's machine.
type LocalImage struct{ Path, Detail string }

// Skill invokes the skill whose SKILL.md is at Path.
type Skill struct{ Name, Path string }

// Mention points at a file or another named thing.
type Mention struct{ Name, Path string }

func (Text) isInput()       {}
func (Image) isInput()      {}
func (LocalImage) isInput() {}
func (Skill) isInput()      {}
func (Mention) isInput()    {}

// TextOf joins the typed text of a message.
func TextOf(content []Input) string {
	var texts []string
	for _, input := range content {
		if typed, ok := input.(Text); ok {
			texts = append(texts, typed.Text)
		}
	}
	return strings.Join(texts, "\n")
}
