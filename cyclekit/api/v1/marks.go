package v1

// Marks that the controller puts on Nodes. None outlives its request.
const (
	// LabelRequest holds the UID of the rollout that has chosen the node.
	LabelRequest = "cyclekit.dev/request"
	// LabelRepair holds the UID of the repair that has chosen the node.
	LabelRepair = "cyclekit.dev/repair"
	// TaintChosen, a PreferNoSchedule taint, steers pods away from chosen nodes so
	// that they move only once.
	TaintChosen = "cyclekit.dev/chosen"
	// AnnotationAdded lists the marks that others use too and that the controller
	// has set, such as the cordon. It lifts only these.
	AnnotationAdded = "cyclekit.dev/added"
)

// AnnotationRebornAt holds the RFC 3339 time at which a new machine took a Node
// over, from which maxNodeAge then counts. Only a request with maxNodeAge sets it.
const AnnotationRebornAt = "node.cyclekit.dev/reborn-at"

// Marks on other objects.
const (
	// AnnotationDoNotDisrupt, set to "true" on a pod, keeps it from being evicted.
	AnnotationDoNotDisrupt = "cyclekit.dev/do-not-disrupt"
	// AnnotationNotAfter, on a request, holds an RFC 3339 time from which it starts
	// no more nodes. It finishes those that are cordoned, rolls back the rest unless it
	// is a repair, and ends Cancelled.
	AnnotationNotAfter = "cyclekit.dev/not-after"
	// AnnotationRequestedBy, on a request, says who has asked for it, in their own words.
	AnnotationRequestedBy = "cyclekit.dev/requested-by"
	// LabelNodeGroup holds the UID of the NodeGroup that generated a request.
	LabelNodeGroup = "cyclekit.dev/nodegroup"
	// Finalizer keeps a request or a journal until it has been cleaned up after.
	Finalizer = "cyclekit.dev/cleanup"
)
