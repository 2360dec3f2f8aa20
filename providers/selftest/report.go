package selftest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Check is one permission or assumption.
type Check struct {
	// Name says what was tried.
	Name string
	// Err is nil if it holds.
	Err error
	// Optional is set if the provider works without it, so that an Err is only a warning.
	Optional bool
}

// Report is what a test has found.
type Report struct {
	// Checks are in the order that they were made. Their errors can name the account.
	Checks []Check
	// Changed is set if the test went on to replace machines.
	Changed bool

	private []string
}

// Failed reports whether a check that is not optional has.
func (r Report) Failed() bool {
	return slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Err != nil && !c.Optional })
}

// String returns the report as text to paste into a bug. It leaves out the IDs of accounts
// and projects, the names of roles and users, and e-mail addresses.
func (r Report) String() string {
	var b strings.Builder
	for _, c := range r.Checks {
		switch {
		case c.Err == nil:
			fmt.Fprintf(&b, "ok    %s\n", c.Name)
		case c.Optional:
			fmt.Fprintf(&b, "warn  %s: %s\n", c.Name, r.redact(c.Err))
		default:
			fmt.Fprintf(&b, "FAIL  %s: %s\n", c.Name, r.redact(c.Err))
		}
	}
	verdict, extent := "Passed", "Nothing was changed."
	if r.Failed() {
		verdict = "Failed"
	}
	if r.Changed {
		extent = "The test went on to replace machines."
	}
	return b.String() + verdict + ". " + extent + "\n"
}

var (
	projectPattern = regexp.MustCompile(`projects/([^/\s'"]+)`)
	// An encoded authorization message holds the caller's identity.
	privatePattern = regexp.MustCompile(`arn:aws[-a-z]*:(?:iam|sts)::\S+|\b\d{10,14}\b|[\w.+-]+@[\w.-]+|[\w-]{100,}`)
)

// privateIn returns the project in a group's name, which messages can quote on its own.
func privateIn(name string) []string {
	if match := projectPattern.FindStringSubmatch(name); match != nil {
		return match[1:]
	}
	return nil
}

func (r Report) redact(err error) string {
	const hidden = "<redacted>"
	text := privatePattern.ReplaceAllString(strings.Join(strings.Fields(err.Error()), " "), hidden)
	text = projectPattern.ReplaceAllString(text, "projects/"+hidden)
	for _, word := range r.private {
		text = regexp.MustCompile(`\b`+regexp.QuoteMeta(strings.ToValidUTF8(word, ""))+`\b`).ReplaceAllString(text, hidden)
	}
	return text
}
