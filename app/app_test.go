package app

import (
	"slices"
	"testing"
)

func TestOpenRequestsWaitForThePageAndAreTakenOnce(t *testing.T) {
	a := New()
	RequestOpen(a, "a.adf")
	RequestOpen(a, "b.adf", "c.adf")
	if got := a.TakeOpenRequests(); !slices.Equal(got, []string{"a.adf", "b.adf", "c.adf"}) {
		t.Errorf("got %q", got)
	}
	if got := a.TakeOpenRequests(); got == nil || len(got) != 0 {
		t.Errorf("got %#v, want an empty list", got)
	}
}
