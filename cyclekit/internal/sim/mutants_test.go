//go:build mutants

package sim

func without(name string, breaks Invariant, changes ...edit) mutant {
	return mutant{name, breaks, changes}
}

var mutants = []mutant{
	// Observed time.
	without("frozen-time-is-not-counted", Deadlines, swap("fact/clocks.go", "0), «Heartbeat+time.Second»)", "1000*time.Hour")),
	without("ping-before-counting", Deadlines, never("fact/pass.go", "(p.blind || p.Clocks.running()) && p.Now.Time.Sub(p.Contact) >= Heartbeat")),
	without("clock-stops-with-its-condition", Deadlines, always("fact/clocks.go", "(k.renewed || «cutShort» && k.running)")),
	without("restart-resets-transient-clocks", Pods, always("fact/clocks.go", "«!k.transient» && k.elapsed >= time.Second")),
	without("clocks-are-stored", Ends, drop("node/store.go", "p.Status.Clocks = p.Clocks.Store()")),
	without("clocks-are-saved-after-a-restart", Ends, never("fact/clocks.go", "c.patience > 0 && unsaved >= c.patience")),
	without("hold-is-not-counted", Deadlines, always("node/decide.go", "return «!w.hold»")),
	without("cloud-outage-is-not-counted", Deadlines, never("node/decide.go", "unread || kind == providers.Throttled")),
	without("last-look-before-a-limit", Deadlines, never("node/decide.go", "case «p.lastLook.IsZero()»:")),
	without("last-look-for-a-new-node", Deadlines, never("node/decide.go", "node != nil && p.Nodes.Of(r.ProviderID) == nil")),
	without("last-look-for-hidden-pods", Outcome, skip("node/decide.go", "p.checkPodWatch()")),
	without("last-look-awaits-a-first-check", Deadlines, never("node/vet.go", "hold: «p.pass.live»")),
	without("last-look-before-a-soak-fails", Outcome, never("node/recovery.go", "if «!p.pass.live» {")),
	without("step-has-a-limit", Ends, never("node/decide.go", "p.Clocks.Run(string(p.Status.Step), r.limit)")),
	without("clean-up-has-no-limit", Deadlines, edit{"node/decide.go", "p.warnOfCleanUp(r.limit, err)", `if %[2]s { return p.giveUp("late") }; %[1]s`}),
	without("force-waits", Deadlines, always("node/drain.go", "p.Clocks.Elapsed(clockForce) >= o.Cycling")),
	without("force-is-asked-for", Budgets, always("node/drain.go", "forces := «o.Spec.CycleSettings.ForceAfterTimeout»")),
	without("repair-waits", Pods, always("node/drain.go", "p.Clocks.RunTransient(clockRepair, o.RepairDrain)")),
	without("only-a-repair-gives-up-pods", Pods, always("node/drain.go", "!fact.Ready(old) && «o.Repair»")),
	without("ready-resets-the-repair-clock", Pods, drop("node/health.go", "s.memory.Clocks.Reset(clockOldDown, clockRepair)")),
	without("stuck-pods-get-their-time", Pods, swap("node/drain.go", "e.StuckAfter = «&o.RepairDrain»", "new(time.Duration)")),
	without("blip-skips-no-check", Checks, always("node/health.go", "p.Clocks.Elapsed(clockOldDown) >= downAfter")),
	without("deleted-node-skips-no-check", Checks, never("node/drain.go", "p.awaitsPreTermination()")),
	without("down-is-read-live", Checks, never("node/drain.go", "!p.drain.seenDown")),
	without("blip-loses-no-replacement", Deadlines, always("node/health.go", "if «down || blinks» {")),
	without("replacement-is-looked-for-live", Deadlines, never("node/health.go", `node == nil && r.Name != ""`)),
	without("soak-takes-its-time", Deadlines, never("node/recovery.go", "!p.Clocks.Run(clockSoak, p.orders.Soak)")),
	without("load-balancer-grace", Deadlines, never("node/terminate.go", "p.Clocks.Elapsed(clockGrace) < p.orders.LoadBalancerGrace")),
	without("volumes-detach", Deadlines, never("node/drain.go", "len(attached.Volumes) > 0")),
	without("pre-termination-gets-its-time", Deadlines, always("node/pretermination.go", "p.Clocks.Run(clock, period)")),
	without("health-check-gets-its-time", Deadlines, always("node/vet.go", "p.Clocks.Run(clockHealth, period)")),
	without("surplus-gets-its-time", Deadlines, never("node/rollback.go", "if «!late» {")),

	// Checks.
	without("pre-termination-check", Checks, skip("node/drain.go", "p.preTermination(old)")),
	without("health-check", Checks, skip("node/vet.go", "p.healthChecks(node, soaking)")),
	without("agents-are-ready", Checks, always("node/vet.go", "len(p.Spec.Agents) == 0")),
	without("agents-are-read-live", Checks, skip("node/vet.go", "p.agentsReady(node, !soaking)")),
	without("workloads-recover", Checks, skip("node/recovery.go", "p.whole(false, nil)")),
	without("baseline-rises-between-evictions", Checks, swap("node/workloads.go", "if «p.drain.baselines[key].full && !mayGrow» {", "len(noted.Evictions) > 0 || p.drain.baselines[key].full && !mayGrow")),
	without("operator-may-add-a-pod", Checks, always("node/workloads.go", "w.Replicas && «!w.Uncounted»")),
	without("baseline-rises", Checks, skip("node/workloads.go", "p.raiseBaseline(noted)")),

	// Workloads.
	without("replacement-has-the-devices", Checks, skip("node/vet.go", "return «p.takesPods(node)»")),
	without("operator-gets-time-to-make-a-pod", Checks, never("node/recovery.go", "w.Uncounted")),
	without("workloads-recover-last", TrueEnding, never("node/steps.go", "return «j.Status.RecoverLast && j.Status.Surplus == nil»"), always("node/recovery.go", "if «moved.Recovered && !again» ||")),
	without("local-volume-is-kept", Data, never("node/drain.go", "p.orders.KeepLocalVolumes && !c.noData")),
	without("host-spread-is-eased", Outcome, never("node/drain.go", "slices.ContainsFunc(present(pods), hostname.Spreads)")),
	without("returning-pod-is-left", Deadlines, drop("node/drain.go", "e.Since = d.of(e).firstMove")),
	without("forecast-gets-a-try", Outcome, always("request/start.go", "return «!f.Reason.Forecast()»")),

	// Gates.
	without("freeze", Gates, never("fact/gate.go", "if «holds» &&")),
	without("freeze-is-read-live", Gates, skip("request/start.go", "p.ReadFreezes()"), never("fact/gate.go", "f.Stale")),
	without("query-is-fresh", Gates, skip("request/start.go", "p.freshAnswers(read)")),
	without("firing-query-closes", Gates, always("request/queries.go", `answer.Err == nil && «answer.Series == ""»`)),
	without("unanswered-query-closes", Gates, always("request/queries.go", `«answer.Err == nil» && answer.Series == ""`)),
	without("busy-group", Gates, never("fact/gate.go", `; «why != ""» {`), never("node/surge.go", `; «read.Busy != ""» {`)),
	without("stage-has-a-size", Gates, always("request/stages.go", "done+len(p.inFlight) < size")),
	without("stage-soaks", Gates, always("request/stages.go", "if «left <= 0» {")),
	without("stage-is-approved", Gates, always("request/stages.go", "!stage.Approval")),
	without("one-zone-at-a-time", Gates, always("request/queue.go", "!p.settings.ByZone()")),

	// Pods.
	without("cordon-before-the-drain", Pods, skip("node/drain.go", `p.Mark("cordon", old, false, p.cordon())`), skip("node/terminate.go", `p.Mark("cordon", old, true, p.cordon())`)),
	without("empty-when-confirmed", Pods, skip("node/terminate.go", "err := «p.stillEmpty(old)»;")),
	without("confirmed-by-a-live-list", Pods, never("node/terminate.go", "p.pods(p.Spec.Node.Name, «true»)")),
	without("empty-at-each-call", Pods, skip("node/cloud.go", "p.guardTermination(read)")),
	without("surplus-is-drained", Pods, always("node/rollback.go", "errors.Is(err, fact.ErrAsked) || «e.Progress.Done»")),
	without("surplus-is-looked-for-live", Pods, always("node/identity.go", `cached != nil || «id.ProviderID == ""»`)),
	without("surplus-without-a-node-is-drained", Pods, skip("node/rollback.go", "return «p.awaitPodsOfDeletedNode()»")),
	without("rebuilt-surplus-keeps-its-cordon", Pods, always("node/cloud.go", "s == nil || s.ProviderID != was.ProviderID")),
	without("cut-off-node-is-left", Reachable, always("node/health.go", "return «!fact.CutOff(node)»"), never("request/start.go", "return «fact.CutOff(n)» && !p.settings.Repair && !p.settings.Spec")),
	without("cut-off-surplus-is-left", Reachable, always("node/rollback.go", "p.mayEnd(node)")),
	without("cordon-outlasts-the-journal", Cordoned, never("node/identity.go", "read != nil && read.Leaving(id)"), never("node/finish.go", "p.cloud.sent")),
	without("termination-in-doubt-is-not-turned-back", Cordoned, always("node/terminate.go", "p.drain.confirmed && !p.cloud.sent && p.callInDoubt() <= 0")),

	// Capacity and width.
	without("replacement-serves-at-the-cordon", Capacity, skip("node/queue.go", "p.replacementServes(true)")),
	without("replacement-serves-after-a-restart", Capacity, never("node/drain.go", "old != nil && !old.Spec.Unschedulable && !p.pass.confirmed")),
	without("replacement-serves-in-the-drain", Capacity, skip("node/health.go", "return «p.replacementServes(confirm)»")),
	without("replacement-serves-at-the-end", Capacity, skip("node/terminate.go", "p.replacementServes(true)")),
	without("freeze-ages-what-was-read", Capacity, never("node/decide.go", "p.Stalled()")),
	without("freeze-ages-a-read-of-the-cloud", Capacity, always("fact/group.go", "now.Sub(e.Began.Time) <= longestRead")),
	without("old-node-is-uncordoned-first", Capacity, skip("node/rollback.go", "p.uncordon()")),
	without("old-node-is-ready-in-a-rollback", Capacity, never("node/rollback.go", "if «!fact.Ready(old)» {")),
	without("concurrency", Width, always("node/queue.go", "cordoned < p.orders.Concurrency")),
	without("place-is-kept-until-the-end-is-certain", Width, always("node/terminate.go", "return «p.cloud.final» &&")),
	without("terminations-keep-to-concurrency", Width, never("node/terminate.go", "shutDown && terminating >= p.orders.Concurrency")),
	without("max-surge", Width, always("request/start.go", "p.places() < width")),
	without("canary-goes-alone", Width, never("request/gates.go", "canaries > 0 && len(p.inFlight) >= canaries")),

	// The cloud.
	without("intent-is-saved", Contract, fail("node/cloud.go", "nil, send\n\treturn «p.save()»", "p.Do(&fact.Ping{})")),
	without("failed-save-sends-nothing", Contract, skip("node/store.go", "p.store.stale++\n\t\treturn «e.Err»")),
	without("one-step-at-a-time", Contract, never("node/cloud.go", "!p.myTurn")),
	without("read-follows-the-call", Contract, always("fact/group.go", "began.After(need.After)")),
	without("call-in-doubt-is-waited-out", Size, always("node/rollback.go", "left <= 0")),
	without("surge-is-undone", Size, never("node/rollback.go", "p.surges() && status.Intent != nil")),
	without("unclaimed-machines-are-passed-on", Size, swap("node/state.go", "pool(f.Journals, c.Read)", "nil")),
	without("failed-save-is-fenced", Width, always("node/store.go", "!p.store.unsure")),

	// Residue.
	without("marks-are-lifted", NoResidue, skip("node/finish.go", "p.liftMarks()")),
	without("node-is-deleted", NoResidue, skip("node/terminate.go", "if err := «p.forget(read, old)»; err")),
	without("node-that-registered-anew-is-deleted", NoResidue, always("node/identity.go", "!slices.Contains(p.uncached, id.UID)")),
	without("node-outlasts-the-machine", NoResidue, never("node/identity.go", "case «same»:"), never("node/identity.go", "case «reborn(read, id)» ||")),
	without("labels-are-lifted", NoResidue, skip("request/ending.go", "p.mark(about, nodes, marks.Edit{Release: []types.UID{p.uid}})"), skip("request/ending.go", "sweep(&p.Pass)")),
	without("late-marks-are-swept", NoResidue, never("changes.go", "s.markedLate(before, after)")),
	without("stray-journal-is-taken-up", NoResidue, never("changes.go", "n == nil && !deleted && len(j.Finalizers) > 0")),
	without("finalizer-is-removed", NoResidue, skip("request/decide.go", "p.setFinalizer(false)")),

	// Requests.
	without("lock", OneOwner, skip("request/admit.go", "p.inLine(slices.Collect(p.Requests.All))"), skip("request/admit.go", "p.inLine(live.Requests)"), never("request/admit.go", "other.Repair == p.settings.Repair")),
	without("late-lock-is-confirmed", OneOwner, skip("request/choose.go", "p.confirmLock()")),
	without("chosen-machines-are-gone", TrueEnding, always("request/ending.go", "!p.chosen.has(machineOf(m))")),
	without("chosen-machines-are-stored", TrueEnding, swap("request/choose.go", "c, «c.String()»;", `""`)),
	without("leaving-is-not-gone", TrueEnding, swap("request/ending.go", "slices.Concat(staying, «going»)", "nil")),
	without("outcome-is-stored-first", TrueEnding, never("node/finish.go", "p.HasOutcome() && !p.released")),
	without("cancel-is-read-live", Halts, skip("node/terminate.go", "p.notHaltedLive()")),
	without("pause", Halts, never("request/cycle.go", "; «p.request.Spec.Paused» {")),

	without("halt-turns-nodes-back", Halts, skip("node/failure.go", "case fact.Ready(old) || !p.mayEnd(old):\n\t\t\treturn «p.leave(turnedBack)»")),
	without("ending-waits-for-its-nodes", TrueEnding, never("request/ending.go", "if «len(p.inFlight) > 0» {\n\t\treturn nil")),
	without("finalizer-is-set", TrueEnding, skip("request/admit.go", "p.setFinalizer(true)")),
	without("dead-replacement-is-noticed", Capacity, never("node/health.go", "!read.Alive(r) || rebuilt(read, r)"), always("node/health.go", "if «inService» && fact")),
	without("rebuilt-surplus-is-drained", Pods, never("node/cloud.go", `drained != "" && rebuilt(read, p.Status.Surplus)`), never("node/rollback.go", "case «rebuilt(read, surplus)»:")),
	without("bad-soak-fails", Outcome, never("node/recovery.go", "p.Clocks.RunTransient(clockSoakBad, soakTolerance) || p.soak.spells >= soakSpells")),
	without("last-look-at-the-cloud", Outcome, always("request/decide.go", "p.stillFailing(err)")),
	without("request-waits-for-the-cloud", Outcome, always("request/decide.go", "p.Clocks.RunTransient(clockCloud, p.settings.ScaleUp)")),
	without("recovery-gets-its-time", Deadlines, never("node/recovery.go", "!p.Clocks.RunTransient(clockStalled, p.orders.Recovery)")),

	// NodeGroups.
	without("repair-is-due", Deadlines, never("nodegroup/survey.go", "now.Before(e.due())")),
	without("broken-nodes-are-read-live", Deadlines, always("nodegroup/decide.go", "if «!p.repair.generate» {")),
	without("repairs-are-cut-off", Width, never("nodegroup/verdict.go", "ask(cutOffs, lead); «v.withheld»")),
	without("leftovers-are-not-tidied", TrueEnding, always("nodegroup/tidy.go", "len(r.Status.Leftovers) == 0")),
}
