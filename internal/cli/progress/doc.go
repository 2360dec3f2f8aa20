// Package progress shows people how far a request has come, and what a dry run
// found. All text from the cluster passes through [Clean].
//
// A width is a number of terminal columns, and 0 means no limit.
package progress
