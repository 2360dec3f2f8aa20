package sim

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/node"
)

// option is a field that a script gives as name=value, or by name alone for true.
type option struct {
	name  string
	value reflect.Value
}

// optionsOf returns the fields of a *Setup or an *Event that are options.
func optionsOf(owner any) (options []option) {
	v := reflect.ValueOf(owner).Elem()
	for _, f := range reflect.VisibleFields(v.Type()) {
		if f.Type.Kind() == reflect.Struct || f.Type == reflect.TypeFor[Kind]() {
			continue
		}
		name := strings.ToLower(f.Name[:1]) + f.Name[1:]
		if f.Name == strings.ToUpper(f.Name) {
			name = strings.ToLower(name)
		}
		options = append(options, option{name, v.FieldByIndex(f.Index)})
	}
	return options
}

func printOptions(owner any) (text string) {
	for _, o := range optionsOf(owner) {
		switch {
		case o.value.IsZero():
		case o.value.Kind() == reflect.Bool:
			text += " " + o.name
		default:
			text += fmt.Sprintf(" %s=%v", o.name, o.value)
		}
	}
	return text
}

func parseOptions(owner any, words []string) error {
	options := optionsOf(owner)
	for _, word := range words {
		name, text, valued := strings.Cut(word, "=")
		i := slices.IndexFunc(options, func(o option) bool { return o.name == name })
		if i < 0 || valued == (options[i].value.Kind() == reflect.Bool) {
			return fmt.Errorf("%q is no option", word)
		}
		var err error
		switch field := options[i].value.Addr().Interface().(type) {
		case *bool:
			*field = true
		case *int:
			*field, err = strconv.Atoi(text)
		case *time.Duration:
			*field, err = time.ParseDuration(text)
		default:
			options[i].value.SetString(text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t Trigger) String() string {
	switch {
	case t.Point == "":
		return t.After.String()
	case t.After == 0:
		return fmt.Sprintf("%s#%d", t.Point, t.Nth)
	}
	return fmt.Sprintf("%s#%d+%s", t.Point, t.Nth, t.After)
}

func parseTrigger(text string) (t Trigger, err error) {
	point, rest, counted := strings.Cut(text, "#")
	if !counted {
		t.After, err = time.ParseDuration(text)
		return t, err
	}
	nth, after, _ := strings.Cut(rest, "+")
	t.Point = Point(point)
	if t.Nth, err = strconv.Atoi(nth); err != nil || t.Nth < 1 || !t.Point.exists() {
		return t, fmt.Errorf("%q is never passed", text)
	}
	t.After, err = time.ParseDuration(cmp.Or(after, "0s"))
	return t, err
}

func (p Point) exists() bool {
	writes := []Point{
		AnyWrite, Move, Send, "SaveJournal", "RemoveJournal", "DeleteJournal", "Mark", "DeleteNode", "Evict",
		"PatchRequest", "CreateRequest", "DeleteRequest", "PatchNodeGroup",
	}
	return slices.Contains(writes, p) || slices.ContainsFunc(node.Table(), func(row node.Row) bool { return Point(row.To) == p })
}

func (e Event) String() string { return fmt.Sprintf("at %s %s%s", e.At, e.Kind, printOptions(&e)) }

func (e Ending) String() string { return strings.TrimSpace(string(e.Phase) + " " + string(e.Reason)) }

// String returns h as a script.
func (h History) String() string {
	lines := []string{"setup" + printOptions(&h.Setup)}
	for _, e := range h.Events {
		lines = append(lines, e.String())
	}
	if h.Expect.Phase != "" {
		lines = append(lines, "expect "+h.Expect.String())
	}
	return strings.Join(lines, "\n") + "\n"
}

// scriptEnd parts a script from whatever follows it, such as its transcript.
const scriptEnd = "----\n"

// Parse reads a script. Lines that begin with # are comments.
func Parse(script string) (h History, err error) {
	script, _, _ = strings.Cut(script, scriptEnd)
	for line := range strings.Lines(script) {
		if err := h.parseLine(strings.Fields(line)); err != nil {
			return h, fmt.Errorf("line %q: %w", strings.TrimSpace(line), err)
		}
	}
	if !slices.Contains([]Cloud{ByCount, ByName, InPlace}, h.Setup.Cloud) {
		return h, fmt.Errorf("%q is no cloud", h.Setup.Cloud)
	}
	if !slices.Contains([]Tenant{"", Database, Tolerant, Spread, GPU}, h.Setup.Tenant) {
		return h, fmt.Errorf("%q is no tenant", h.Setup.Tenant)
	}
	return h, nil
}

func (h *History) parseLine(words []string) (err error) {
	switch {
	case len(words) == 0 || strings.HasPrefix(words[0], "#"):
		return nil
	case words[0] == "setup":
		return parseOptions(&h.Setup, words[1:])
	case words[0] == "expect" && len(words) > 1:
		h.Expect = Ending{v1.Phase(words[1]), v1.Reason(strings.Join(words[2:], " "))}
		return nil
	case words[0] != "at" || len(words) < 3:
		return errors.New("it is no setup, event or expectation")
	}
	e := Event{Kind: Kind(words[2])}
	if _, known := kinds[e.Kind]; !known {
		return fmt.Errorf("%q is no kind of event", e.Kind)
	}
	if e.At, err = parseTrigger(words[1]); err != nil {
		return err
	}
	if err := parseOptions(&e, words[3:]); err != nil {
		return err
	}
	if !slices.Contains([]Flaw{"", NeverJoins, NeverReady, CrashesPods, FailsChecks}, e.Flaw) {
		return fmt.Errorf("%q is no flaw", e.Flaw)
	}
	h.Events = append(h.Events, e)
	return nil
}
