package replace

import (
	"errors"
	"fmt"

	"github.com/cyclekit/kit/cyclekit/internal/cloud"
)

// unusable marks an error as being about the journal's content. Providers return one
// for a state that they cannot read.
type unusable interface{ UnreadableState() }

type contradiction struct{ error }

func (contradiction) UnreadableState() {}

// vouch checks once that the names in a stored journal are those of one machine. If they
// were not, one node would be drained and another's machine terminated.
func (f *flight) vouch(read *cloud.Read) error {
	if f.vouched {
		return nil
	}
	id := &f.j.Spec.Node
	_, present := Present(read, id)
	for _, m := range read.Members {
		if m.ID == id.MachineID && present && m.ProviderID != "" && m.ProviderID != id.ProviderID || m.ID != id.MachineID && m.ProviderID == id.ProviderID {
			return contradiction{fmt.Errorf("it pairs machine %s with providerID %s, and the cloud does not", id.MachineID, id.ProviderID)}
		}
	}
	if node := f.e.Cluster.NodeOf(id.ProviderID); node != nil && node.UID == id.UID && node.Name != id.Name {
		return contradiction{fmt.Errorf("it calls node %s by the name %s", node.Name, id.Name)}
	}
	f.vouched = true
	return nil
}

// shelve leaves the journal alone from now on if err is about its content. Giving up
// instead would delete the only record of the surge.
func (f *flight) shelve(err error) bool {
	var about unusable
	if !errors.As(err, &about) {
		return false
	}
	f.shelved = fmt.Errorf("journal %s: %w", f.name, err)
	f.e.mu.Lock()
	f.view.Unreadable = f.shelved
	f.e.mu.Unlock()
	f.e.Requests.Wake(f.j.Spec.RequestName)
	return true
}
