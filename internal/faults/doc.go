// Package faults holds the tests that try to break the controller: a crash at every
// call, seeded histories of bad luck, damaged journals, and the objects that the
// first release stored. All run in virtual time, under the sandbox's checker.
package faults
