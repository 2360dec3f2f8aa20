// Package fleettest tests NodeGroups from the outside, in virtual time and with the
// invariant checker watching.
package fleettest
