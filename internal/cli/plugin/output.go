package plugin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/cli/progress"
)

// format is the value of --output.
type format string

const (
	formatText format = ""
	formatJSON format = "json"
	formatYAML format = "yaml"
)

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "json|yaml" }

func (f *format) Set(s string) error {
	if *f = format(s); *f != formatJSON && *f != formatYAML {
		return errors.New("must be json or yaml")
	}
	return nil
}

// text is where output for people goes, which must not mix with that for programs.
func (p *plugin) text() io.Writer {
	if p.format == formatText {
		return p.Out
	}
	return p.ErrOut
}

// say prints a line for people. A command that has done its work does not fail
// because nobody is listening.
func (p *plugin) say(format string, args ...any) {
	_, _ = fmt.Fprintln(p.text(), progress.Clean(fmt.Sprintf(format, args...)))
}

// print prints texts that end in a newline, with an empty line between them.
func (p *plugin) print(texts []string) error {
	_, err := io.WriteString(p.Out, strings.Join(texts, "\n"))
	return err
}

// encode prints requests if --output asks for that. As with kubectl get, the shape
// follows the command line: one name gives one object, and all else a List.
func (p *plugin) encode(names []string, requests []*v1.CycleNodeRequest) error {
	if p.format == formatText {
		return nil
	}
	list := &metav1.List{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, Items: []runtime.RawExtension{}}
	for _, r := range requests {
		r = r.DeepCopy()
		r.SetGroupVersionKind(v1.GroupVersion.WithKind(requestKind))
		r.ManagedFields = nil
		list.Items = append(list.Items, runtime.RawExtension{Object: r})
	}
	if len(names) == 1 && len(requests) == 1 {
		return p.encodeObject(list.Items[0].Object)
	}
	return p.encodeObject(list)
}

func (p *plugin) encodeObject(obj runtime.Object) error {
	var buf bytes.Buffer
	err := (&printers.JSONPrinter{}).PrintObj(obj, &buf)
	data := escapeControls(buf.String())
	if err == nil && p.format == formatYAML {
		data, err = yaml.JSONToYAML(data)
	}
	if err == nil {
		_, err = p.Out.Write(data)
	}
	return err
}

// escapeControls escapes what JSON may leave raw, but a terminal would obey and
// the conversion to YAML refuses.
func escapeControls(json string) []byte {
	escaped := make([]byte, 0, len(json))
	for _, r := range json {
		if r == '\n' || r > 0xffff || unicode.IsGraphic(r) {
			escaped = utf8.AppendRune(escaped, r)
		} else {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		}
	}
	return escaped
}
