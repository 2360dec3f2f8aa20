package request

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

const (
	chosenFormat = "1:"
	// With 38 bits, 5,000 machines take 26 KiB, and one such rollout in 11,000 has a
	// collision. That can withhold success, but never grant it, and touches no machine,
	// since a node needs the request's label too.
	digestBits = 38
	// maxChosen is the CRD's limit.
	maxChosen = 256 << 10
)

// chosen is the record of a request's machines. It is stored in status.chosen as the
// sorted digests' gaps, as varints, in base64.
type chosen struct {
	request types.UID
	digests []uint64
	// unstorable is set if the record is too long, or an old CRD has pruned it.
	unstorable bool
}

// machine is what tells one from every other, past and future.
type machine struct{ group, id, incarnation string }

func (c *chosen) digest(m machine) uint64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s\x00%s", c.request, m.group, m.id, m.incarnation))
	return binary.BigEndian.Uint64(sum[:]) >> (64 - digestBits)
}

func chosenOf(request types.UID, machines []machine) *chosen {
	c := &chosen{request: request}
	for _, m := range machines {
		c.digests = append(c.digests, c.digest(m))
	}
	slices.Sort(c.digests)
	return c
}

func (c *chosen) has(m machine) bool {
	_, found := slices.BinarySearch(c.digests, c.digest(m))
	return found
}

// without returns the record less one machine. A twin from a collision stays.
func (c *chosen) without(m machine) *chosen {
	less := *c
	if i, found := slices.BinarySearch(c.digests, c.digest(m)); found {
		less.digests = slices.Delete(slices.Clone(c.digests), i, i+1)
	}
	return &less
}

func (c *chosen) String() string {
	var gaps []byte
	var last uint64
	for _, d := range c.digests {
		gaps, last = binary.AppendUvarint(gaps, d-last), d
	}
	return chosenFormat + base64.RawStdEncoding.EncodeToString(gaps)
}

func parseChosen(request types.UID, stored string) (*chosen, error) {
	encoded, known := strings.CutPrefix(stored, chosenFormat)
	if !known {
		return nil, errors.New("it is not of a format that this release reads")
	}
	gaps, err := base64.RawStdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, err
	}
	c := &chosen{request: request}
	for last := uint64(0); len(gaps) > 0; {
		gap, n := binary.Uvarint(gaps)
		if last += gap; n <= 0 || gap>>digestBits != 0 || last>>digestBits != 0 {
			return nil, errors.New("it has a malformed digest")
		}
		c.digests, gaps = append(c.digests, last), gaps[n:]
	}
	return c, nil
}
