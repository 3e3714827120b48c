// Package cluster runs sandboxed tools on other machines, over NATS.
//
// A replica offers a call to a queue group, and the worker that accepts holds a place for it. Nothing runs
// until the replica sends that worker the call, so an offer that goes unanswered can safely be made again.
// From then on the two exchange lines of JSON over a link, which survives lost messages and a restart of NATS.
//
// Only replicas send requests. A worker does nothing but answer them, so it needs no right to publish.
package cluster
