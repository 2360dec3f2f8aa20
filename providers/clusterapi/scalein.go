package clusterapi

// An autoscaler marks a Machine and lowers the replicas. That can cancel out against our raise, or
// take the place of the Machine that we are deleting, and the marked one then stays. To lower the
// replicas again would have Cluster API delete it, but a mark may be an old one on a Machine that
// serves. So it is noted as owed, and once our own removal is made it is drained and removed likewise.

// giveUp is for a replica that a scale-in has taken.
func (d *decision) giveUp() outcome {
	if d.oldAlive() && !d.Lost { // Otherwise the scale-in has had its Machine.
		d.owe()
	}
	return d.keepReplica(nil)
}

// placeTaken is for a held Machine whose set has been lowered by others. With no sign of a
// scale-in that may have been a rollout, which refills the place in another set. So the token
// stays, and that refill is removed.
func (d *decision) placeTaken(m *machine, also map[string]any) outcome {
	switch {
	case d.mayBeMeant(m):
		return d.keepReplica(also)
	case !d.Rolls && d.marked() != "":
		d.owe()
		return d.keepReplica(also)
	case !d.set(m.Set).Seen:
		return awaitPlace(m)
	}
	return unhook(m)
}

// mayBeMeant reports whether a scale-in may be for the held Machine itself. The mark of one that
// is owed stands for the scale-in that we have taken over, and not for another.
func (d *decision) mayBeMeant(m *machine) bool { return !d.Rolls && m.Marked && m.Name != d.Owed }

func (d *decision) owe() {
	if d.owed() == nil {
		d.Owed, d.Paid = d.marked(), false
	}
}

// followOwed passes the debt on if a later scale-in has taken the owed Machine. A set takes
// any that is marked, so the one that this was meant for is still there.
func (d *decision) followOwed() {
	switch m := d.machine(d.Owed); {
	case d.Owed == "" || d.Paid || d.alive(d.Owed):
	case m != nil && m.HookedFor == d.old:
		d.Paid = true
	default:
		tookOver := d.Victim == d.Owed
		if d.Owed = d.marked(); tookOver && d.Owed != "" {
			d.Victim = d.Owed
		}
	}
}

func (d *decision) awaitScaleIn() outcome { return waitFor("Cluster API is scaling %s in", d.group.ID) }

// marked names a Machine that others want to go, and that no replacement has.
func (d *decision) marked() string {
	if m := d.find(func(m machine) bool { return d.unwanted(&m) }); m != nil {
		return m.Name
	}
	return ""
}

func (d *decision) unwanted(m *machine) bool {
	return m.Marked && !m.Deleting && m.Name != d.old && m.Name != d.New && !d.taken[m.Name] && (m.HookedFor == "" || m.HookedFor == d.old)
}

func (d *decision) owed() *machine {
	if m := d.machine(d.Owed); m != nil && d.unwanted(m) {
		return m
	}
	return nil
}

// resumeScaleIn puts a token on the replica of the owed Machine, unless Cluster API is about to
// delete one itself.
func (d *decision) resumeScaleIn() outcome {
	m := d.owed()
	switch {
	case d.group.Busy != "":
		return waitFor("%s", d.group.Busy)
	case d.excess() > 0 || d.spare(d.set(m.Set), noticed) < 0:
		return d.awaitScaleIn()
	}
	d.Victim = m.Name
	return d.editOwner("take over the scale-in of Machine "+m.Name, nil, map[string]any{token(d.old): d.old})
}
