package app

import "testing"

func TestOnlyPlainHTTPToAnotherComputerTravelsInClear(t *testing.T) {
	for address, want := range map[string]bool{
		"office.example:7295": true, "http://office.example/agents/bob/card": true,
		"https://office.example": false, "localhost:7295": false, "http://[::1]:7295": false, "": false,
	} {
		if got := newPage().TravelsInClear(address); got != want {
			t.Errorf("%q: %v", address, got)
		}
	}
}
