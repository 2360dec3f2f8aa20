package kubecloud

// planOnDelete returns each set's replicas. The new set grows by what the deployment lacks, counting
// Machines that are being deleted. Old sets give up their empty places, and then any excess, oldest first.
func planOnDelete(want int, sets []*Object, newest int) []int {
	plan, counted, excess := make([]int, len(sets)), 0, -want
	for i, set := range sets {
		has := int(field[int64](set, "status", "replicas"))
		counted += max(replicas(set), has)
		if plan[i] = replicas(set); i != newest {
			plan[i] = min(plan[i], has)
		}
	}
	plan[newest] = min(plan[newest]+max(want-counted, 0), want)
	for _, n := range plan {
		excess += n
	}
	for i := range plan {
		if cut := min(plan[i], excess); i != newest && cut > 0 {
			plan[i], excess = plan[i]-cut, excess-cut
		}
	}
	return plan
}

// planRollingUpdate has a surge of one, and none unavailable. Old sets give up the places with no
// available Machine first, such as that of one which is being deleted.
func planRollingUpdate(want int, sets []*Object, newest int) []int {
	plan, available := make([]int, len(sets)), make([]int, len(sets))
	counted, spare, cuts := 0, -want, -want
	for i, set := range sets {
		has := int(field[int64](set, "status", "replicas"))
		plan[i], available[i] = replicas(set), int(field[int64](set, "status", "availableReplicas"))
		counted, spare, cuts = counted+max(plan[i], has), spare+available[i], cuts+plan[i]-max(has-plan[i], 0)
	}
	cuts -= max(plan[newest]-available[newest], 0)
	plan[newest] = min(plan[newest]+max(want+1-counted, 0), want)
	for i := range plan {
		if cut := min(plan[i]-available[i], cuts); i != newest && cut > 0 {
			plan[i], cuts = plan[i]-cut, cuts-cut
		}
	}
	for i := range plan {
		if cut := min(plan[i], cuts, spare); i != newest && cut > 0 {
			plan[i], cuts, spare = plan[i]-cut, cuts-cut, spare-cut
		}
	}
	return plan
}
