package toolkit

import (
	"errors"
	"time"
)

// unavailable reports whether an error means that the state is out of reach, and notes when that was.
func (k *Kit) unavailable(err error) bool {
	is := errors.Is(err, ErrUnavailable)
	if is {
		k.outage.Store(time.Now().UnixNano())
	}
	return is
}

// recovering is true for a lease after an outage, during which nobody could renew a claim.
func (k *Kit) recovering() bool { return time.Since(time.Unix(0, k.outage.Load())) < k.options.Lease }

// persist tries a write again in the background, for as long as the state is out of reach and the kit is open.
func (k *Kit) persist(err error, try func() error) {
	if k.unavailable(err) && !k.isClosed() {
		time.AfterFunc(pollTime, func() { k.persist(try(), try) })
	}
}
