package node

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestTheManualHasTheTableOfSteps(t *testing.T) {
	var want strings.Builder
	for _, row := range Table() {
		from := strings.ReplaceAll(strings.Trim(fmt.Sprint(row.From), "[]"), " ", ", ")
		if n := len(reversibleSteps()); len(row.From) >= n && slices.Equal(row.From[:n], reversibleSteps()) {
			from = strings.Replace(from, strings.Join(strings.Split(from, ", ")[:n], ", "), "Surging to Confirming", 1)
		}
		fmt.Fprintf(&want, "| %s | %s | %s | %s |\n", from, strings.ToUpper(string(row.On[:1]))+string(row.On[1:]), row.If, row.To)
	}
	manual, err := os.ReadFile("../../../../docs/architecture.md")
	if err != nil || !strings.Contains(string(manual), "|\n"+want.String()+"\n") {
		t.Errorf("docs/architecture.md (%v) should have these rows:\n%s", err, &want)
	}
}
