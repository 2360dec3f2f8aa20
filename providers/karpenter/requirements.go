package karpenter

import (
	"slices"
	"strconv"
	"strings"
)

// requirement leaves out minValues, which a claim for one instance type could not meet.
type requirement struct {
	Key      string   `json:"key"`
	Operator string   `json:"operator"`
	Values   []string `json:"values,omitempty"`
}

// admits reports whether a label's value meets r. An empty one is a label that is not set.
func (r requirement) admits(value string) bool {
	switch r.Operator {
	case "In":
		return slices.Contains(r.Values, value)
	case "NotIn":
		return !slices.Contains(r.Values, value)
	case "Exists":
		return value != ""
	case "DoesNotExist":
		return value == ""
	}
	n, err := strconv.Atoi(value)
	bound, bounded := r.bound()
	if err != nil || !bounded {
		return false
	}
	return r.Operator == "Gt" && n > bound || r.Operator == "Gte" && n >= bound || r.Operator == "Lt" && n < bound || r.Operator == "Lte" && n <= bound
}

func (r requirement) bound() (int, bool) {
	if len(r.Values) != 1 {
		return 0, false
	}
	n, err := strconv.Atoi(r.Values[0])
	return n, err == nil
}

// allows reports whether a label is set, to a value that meets every requirement on it.
func allows(all []requirement, key, value string) bool {
	return value != "" && !slices.ContainsFunc(all, func(r requirement) bool { return r.Key == key && !r.admits(value) })
}

// choose returns a value for a label of the user's own: the preferred one if that is allowed.
func choose(all []requirement, key, preferred string) string {
	options := []string{preferred}
	for _, r := range all {
		if r.Key != key || r.Operator == "NotIn" {
			continue
		}
		options = append(options, r.Values...)
		if n, bounded := r.bound(); bounded {
			options = append(options, strconv.Itoa(n+1), strconv.Itoa(n-1))
		}
		options = append(options, "0")
	}
	if i := slices.IndexFunc(options, func(value string) bool { return allows(all, key, value) }); i >= 0 {
		return options[i]
	}
	return ""
}

// setByCloud tells the labels that follow from the machine from those that users make up.
// Each cloud has its own list, so this goes by the domain.
func setByCloud(key string) bool {
	domain, _, qualified := strings.Cut(key, "/")
	under := func(parent string) bool { return domain == parent || strings.HasSuffix(domain, "."+parent) }
	if !qualified || under("node-restriction.kubernetes.io") || under("node-role.kubernetes.io") || under("kops.k8s.io") {
		return false
	}
	return strings.HasPrefix(domain, "karpenter.") || slices.ContainsFunc([]string{"kubernetes.io", "k8s.io", "k8s.aws", "amazonaws.com", "azure.com"}, under)
}
