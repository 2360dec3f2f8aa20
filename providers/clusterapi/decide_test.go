package clusterapi

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cyclekit/kit/providers"
)

// surged is a deployment of a and b, in an old set, whose surge for a has brought n in the new one.
func surged(goal providers.Goal) *decision {
	return &decision{
		goal: goal, old: "a", group: &providers.Group{ID: "ns/web"}, now: time.Unix(1000, 0), drained: func(string) bool { return true },
		view: view{
			Name: "web", Replicas: 3, Generation: 5, Observed: 5, Surged: []string{"a"},
			Sets:     []set{{Name: "old", Replicas: 2, Old: true, Seen: true}, {Name: "new", Replicas: 1, Seen: true}},
			Machines: []machine{{Name: "a", Set: "old"}, {Name: "b", Set: "old"}, {Name: "n", Set: "new"}},
		},
		record: record{New: "n"},
	}
}

type edit func(*decision)

func holding(name string) edit {
	return func(d *decision) {
		m := d.machine(name)
		m.Deleting, m.Noticed, m.HookedFor = true, true, "a"
	}
}

func pausedByUs(d *decision) { d.PausedFor, d.Paused, d.Stopped = "a", true, true }
func lowered(d *decision)    { d.Surged, d.Replicas, d.Generation = nil, d.Replicas-1, 6 }
func unlaunched(d *decision) { d.Machines, d.New = d.Machines[:2], "" }

// scaledIn has the replacement gone, along with its replica.
func scaledIn(d *decision) { unlaunched(d); d.Replicas, d.Sets[1].Replicas = 2, 0 }

func setPaused(d *decision) {
	d.Sets[1].PausedFor, d.Sets[1].Paused, d.Sets[1].Stopped = "a", true, true
}
func placeTaken(d *decision) { d.Replicas, d.Sets[0].Replicas = 2, 1 }
func owing(d *decision)      { d.Surged, d.Owed, d.machine("b").Marked = nil, "b", true }

func marking(name string) edit { return func(d *decision) { d.machine(name).Marked = true } }

func TestWhatComesNext(t *testing.T) {
	const retire, rollBack, surge = providers.Retire, providers.RollBack, providers.Surge
	for name, c := range map[string]struct {
		goal  providers.Goal
		edits []edit
		want  string
	}{
		"TheHookComesFirst":        {retire, nil, "hold Machine a"},
		"ThenTheDeletion":          {retire, []edit{func(d *decision) { d.machine("a").HookedFor = "a" }}, "delete Machine a"},
		"AnUnseenDeletion":         {retire, []edit{holding("a"), func(d *decision) { d.machine("a").Noticed = false }}, "has not begun to delete"},
		"TheOldestSetNeedsNoPause": {retire, []edit{holding("a")}, "remove a replica: 2"},
		"AScaleInIsPending":        {retire, []edit{holding("a"), func(d *decision) { d.Replicas = 2 }}, "pause"},
		"ItMayBeTheNewSetAgain":    {retire, []edit{holding("a"), func(d *decision) { d.Sets[0].Old = false }}, "pause"},
		"ARolloutChoosesItself":    {retire, []edit{holding("a"), func(d *decision) { d.Rolls = true }}, "pause"},
		"AnUnseenLowering":         {retire, []edit{holding("a"), lowered}, "has not taken the place"},
		"TheHookGoesLast":          {retire, []edit{holding("a"), lowered, func(d *decision) { d.Observed, d.Sets[0].Replicas = 6, 1 }}, "release Machine a"},
		"AFailedLowering":          {retire, []edit{holding("a"), lowered, func(d *decision) { d.Observed = 6 }}, "has not taken the place"},
		"ARolloutWaitsForTheHook":  {retire, []edit{holding("a"), lowered, func(d *decision) { d.Observed, d.Rolls = 6, true }}, "release Machine a"},
		"TheNewSetCouldRefill":     {rollBack, []edit{holding("n"), lowered, func(d *decision) { d.Observed, d.Sets[1] = 6, set{Name: "new"} }}, "has not taken the place"},

		"ARollbackDrains":          {rollBack, []edit{func(d *decision) { d.drained = func(string) bool { return false } }}, "drain n"},
		"LoweringWouldTakeAnOld":   {rollBack, []edit{holding("n")}, "pause"},
		"AnEarlierPauseStillShows": {rollBack, []edit{holding("n"), func(d *decision) { d.Stopped = true }}, "has not resumed"},
		"AnUnseenPause":            {rollBack, []edit{holding("n"), pausedByUs, func(d *decision) { d.Stopped = false }}, "has not paused"},
		"ItsOwnSetIsLowered":       {rollBack, []edit{holding("n"), pausedByUs}, "lower MachineSet new to 0"},
		"AnUnseenSet":              {rollBack, []edit{holding("n"), pausedByUs, func(d *decision) { d.Lowering, d.Sets[1] = lowering{"new", 0}, set{Name: "new"} }}, "has not seen MachineSet new"},
		"AScaleInDuringThePauseIsKept": {rollBack, []edit{holding("n"), pausedByUs, func(d *decision) {
			d.Lowering, d.Sets[1].Replicas, d.Replicas = lowering{"new", 0}, 0, 2
		}}, "remove a replica: 1"},
		"OthersLiftedOurPause": {rollBack, []edit{holding("n"), pausedByUs, func(d *decision) { d.Paused = false }}, "lift the pause"},
		"APeersPause":          {retire, []edit{holding("a"), func(d *decision) { d.PausedFor, d.peers = "b", []string{"b"} }}, "the replacement of b"},
		"ALostPeersPause":      {retire, []edit{holding("a"), func(d *decision) { d.PausedFor = "b" }}, "left behind"},
		"APersonsPause":        {retire, []edit{holding("a"), func(d *decision) { d.Frozen, d.group.Busy = true, "it is paused" }}, "it is paused"},

		"AMachineMayBeComing": {rollBack, []edit{unlaunched}, "has not created the Machine"},
		"NoneHasCome":         {rollBack, []edit{unlaunched, func(d *decision) { d.Empty = d.now.Add(-launchPatience) }}, "pause"},
		"ItsSetIsPausedToo":   {rollBack, []edit{unlaunched, pausedByUs}, "pause MachineSet new"},
		"TheSetMayBeCreating": {rollBack, []edit{unlaunched, pausedByUs, setPaused, func(d *decision) { d.Sets[1].Stopped = false }}, "has not paused its work on MachineSet new"},
		"TheSetsEarlierPause": {rollBack, []edit{unlaunched, pausedByUs, func(d *decision) { d.Sets[1].Stopped = true }}, "has not resumed its work on MachineSet new"},
		"OthersResumedTheSet": {rollBack, []edit{unlaunched, pausedByUs, setPaused, func(d *decision) { d.Sets[1].Paused = false }}, "lift the pause of MachineSet new"},
		"TheEmptyPlaceGoes":   {rollBack, []edit{unlaunched, pausedByUs, setPaused}, "lower MachineSet new to 0"},
		"OthersLoweredThePausedSet": {rollBack, []edit{unlaunched, pausedByUs, setPaused, func(d *decision) {
			d.Lowering, d.Sets[1].Replicas, d.Sets[1].Seen = lowering{"new", 0}, 0, false
		}}, "lift the pause of MachineSet new"},
		"TheSetResumesFirst": {rollBack, []edit{pausedByUs, setPaused}, "lift the pause of MachineSet new"},
		"ASetsPauseIsLeft":   {retire, []edit{setPaused, func(d *decision) { d.Sets[1].PausedFor = "b" }}, "lift the pause of MachineSet new"},
		"APeerPausedTheSet":  {retire, []edit{setPaused, func(d *decision) { d.Sets[1].PausedFor, d.peers = "b", []string{"b"} }}, "hold Machine a"},
		"ItCameJustThen":     {rollBack, []edit{pausedByUs}, "lift the pause"},

		"AScaleInUndidTheSurge":   {rollBack, []edit{scaledIn}, "leave the replicas as they are"},
		"TheCallerHasNotLooked":   {surge, []edit{scaledIn, func(d *decision) { d.unvetted = true }}, "has not created the Machine"},
		"ItWasMeantForAnother":    {surge, []edit{scaledIn, marking("b")}, "leave the replicas as they are"},
		"ThatOneIsOwed":           {rollBack, []edit{scaledIn, owing}, "take over the scale-in of Machine b"},
		"AnotherScaleInMayTakeIt": {rollBack, []edit{scaledIn, owing, func(d *decision) { d.Replicas = 1 }}, "is scaling ns/web in"},
		"AndItIsDrainedFirst": {rollBack, []edit{scaledIn, owing, func(d *decision) {
			d.Surged, d.Victim, d.drained = []string{"a"}, "b", func(string) bool { return false }
		}}, "drain b"},
		"OurDeletionTookAScaleIn": {retire, []edit{holding("a"), pausedByUs, placeTaken, marking("b")}, "leave the replicas as they are"},
		"ItWasMeantForOurs":       {retire, []edit{holding("a"), pausedByUs, placeTaken, marking("a")}, "leave the replicas as they are"},
		"ItIsOnItsWayForOurs":     {retire, []edit{holding("a"), pausedByUs, marking("a"), func(d *decision) { d.Replicas = 2 }}, "leave the replicas as they are"},
		"ARolloutMayHaveTakenIt":  {retire, []edit{holding("a"), pausedByUs, placeTaken}, "release Machine a"},
		"ARolloutLeftNoExtra":     {rollBack, []edit{scaledIn, func(d *decision) { d.Rolls = true }}, "may have one replica too many"},
		"TheTokenWasRemoved":      {rollBack, []edit{func(d *decision) { d.Surged = nil }}, "may not be extra"},
		"ARolloutIsWaitedOut":     {retire, []edit{func(d *decision) { d.group.Busy = "rolling out" }}, "rolling out"},
		"ADeletionIsNotHeldUp":    {retire, []edit{holding("a"), func(d *decision) { d.Ending = true }}, "release Machine a"},
		"KeepingBothLiftsTheHook": {providers.KeepBoth, []edit{func(d *decision) { d.machine("n").HookedFor = "a" }}, "release Machine n"},
	} {
		d := surged(c.goal)
		for _, edit := range c.edits {
			edit(d)
		}
		d.oldMachine = d.machine("a")
		next := d.next()
		got := next.wait + next.refusal
		switch w := next.write; {
		case next.drain != "":
			got = "drain " + next.drain
		case w != nil && w.replicas != nil && w.resource == deployments:
			got = fmt.Sprint(w.intent, ": ", *w.replicas)
		case w != nil:
			got = w.intent
		}
		if next.write != nil && !strings.HasSuffix(got, c.want) || !strings.Contains(got, c.want) || c.want == "pause" && got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// Every later release has to read these.
func TestWhatIsStored(t *testing.T) {
	const stored = `{"new":"n","search":{"begun":true,"before":["x"]},"victim":"a","empty":"2026-01-02T03:04:05Z","lowering":{"set":"s","to":1},"lowered":6,"lost":true,"owed":"b","paid":true}`
	var r record
	if err := json.Unmarshal([]byte(stored), &r); err != nil {
		t.Fatal(err)
	}
	if again, err := json.Marshal(r); err != nil || string(again) != stored {
		t.Errorf("the record came back as %s (%v)", again, err)
	}
	if got := token("a"); got != "surge.clusterapi.cyclekit.dev/ca978112ca1bbdca" {
		t.Errorf("the token is %s", got)
	}
}
