// Package providers is the contract between the node-cycling controller and a
// cloud.
//
// Replacing a machine takes several cloud calls, and the process can die
// between any two of them. So a [CloudProvider] keeps nothing in memory. It
// reads a [Group], and it moves one replacement one [Step] toward a [Goal],
// handing back a [State] for its caller to store. It announces each mutation
// and makes it only once the caller has saved that announcement.
//
// There is no way to set a group's size: a remembered size is out of date as
// soon as an autoscaler moves it.
//
// The back ends are in the aws, gcp and fake packages below this one. Package
// providertest checks a new back end against this contract.
package providers
