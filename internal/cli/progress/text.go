package progress

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Clean makes untrusted text one line that is safe to print. Control and
// formatting characters, with which it could drive the terminal or reorder what
// is shown, become visible escapes.
func Clean(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case unicode.IsSpace(r):
			b.WriteByte(' ')
		case unicode.IsGraphic(r):
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		}
	}
	return b.String()
}

func runeColumns(r rune) int {
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

func columns(s string) (n int) {
	for _, r := range s {
		n += runeColumns(r)
	}
	return n
}

// split cuts s after at most n columns, but not before its first character.
func split(s string, n int) (head, tail string) {
	for i, r := range s {
		if n -= runeColumns(r); n < 0 && i > 0 {
			return s[:i], s[i:]
		}
	}
	return s, ""
}

// page collects clean lines that fit a width.
type page struct {
	width int
	lines []string
}

// add wraps text at spaces. Its first line follows lead, and the rest are indented
// to match. A lead that leaves little room gets a line to itself.
func (p *page) add(lead, text string) {
	const leastRoom = 24
	lead, text = Clean(lead), strings.TrimSpace(Clean(text))
	if p.width > 0 && lead != "" && p.width-columns(lead) < min(leastRoom, max(1, columns(text))) {
		if strings.TrimSpace(lead) != "" {
			p.flow("", strings.TrimRight(lead, " "))
		}
		if lead = strings.Repeat(" ", min(4, p.width/8)); text == "" {
			return
		}
	}
	p.flow(lead, text)
}

func (p *page) flow(lead, text string) {
	for {
		head, tail := text, ""
		if p.width > 0 {
			head, tail = split(text, p.width-columns(lead))
		}
		if i := strings.LastIndexByte(head, ' '); tail != "" && tail[0] != ' ' && i > 0 && strings.TrimSpace(head[:i]) != "" {
			head, tail = text[:i], text[i:]
		}
		p.lines = append(p.lines, strings.TrimRight(lead+head, " "))
		if text = strings.TrimLeft(tail, " "); text == "" {
			return
		}
		lead = strings.Repeat(" ", columns(lead))
	}
}

// table aligns rows and wraps their last cells. The first cells are shortened if
// the other columns would not fit.
func (p *page) table(rows [][]string) {
	const gap, shortest = "  ", 8
	last := len(rows[0]) - 1
	widths := make([]int, last)
	total := len(gap) * last
	for i := range widths {
		for _, row := range rows {
			row[i] = Clean(row[i])
			widths[i] = max(widths[i], columns(row[i]))
		}
		total += widths[i]
	}
	if p.width > 0 && total > p.width && widths[0] > shortest {
		widths[0] = max(shortest, widths[0]-(total-p.width))
	}
	for n, row := range rows {
		lead := gap
		for i, w := range widths {
			cell := shorten(row[i], w)
			lead += cell + strings.Repeat(" ", w-columns(cell)) + gap
		}
		if n == 0 && p.width > 0 && columns(lead+row[last]) > p.width {
			row[last] = "" // a heading is not worth a second line
		}
		p.add(lead, row[last])
	}
}

// shorten takes out the middle, since names differ at one end or the other.
func shorten(s string, n int) string {
	if columns(s) <= n {
		return s
	}
	head, _ := split(s, (n-1)*2/3)
	tail := []rune(s)
	for columns(head)+1+columns(string(tail)) > n {
		tail = tail[1:]
	}
	return head + "~" + string(tail)
}

func (p *page) String() string { return strings.Join(p.lines, "\n") + "\n" }

func plural(n int32, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
