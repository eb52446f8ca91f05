package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"keyward/backend/fault"
)

func TestWrappedFaultReachesThePageAsJSON(t *testing.T) {
	err := fmt.Errorf("a.adf: %w", fault.New(fault.Locked, "wrong password").WithCode(fault.WrongPassword).WithHint("Ask the sender."))
	encoded, _ := FormatError(err).(string)
	var got Failure
	if err := json.Unmarshal([]byte(encoded), &got); err != nil {
		t.Fatal(err)
	}
	if got != (Failure{fault.Locked, fault.WrongPassword, "a.adf: wrong password", "Ask the sender."}) {
		t.Errorf("got %+v", got)
	}
}

func TestGuardTurnsPanicIntoError(t *testing.T) {
	if err := guardErr(func() error { panic("CANARY") }); !errors.Is(err, errPanicked) {
		t.Errorf("got %v", err)
	}
	if report := describePanic("CANARY"); strings.Contains(report, "CANARY") {
		t.Errorf("the report quotes the panic's value: %s", report)
	}
}

func TestHintsLeaveOutTheCommandLine(t *testing.T) {
	for hint, want := range map[string]string{
		"Nothing was replaced. Restore it from your phrase, in the window or with `keyward identity import`.": "Nothing was replaced. Restore it from your phrase.",
		"Enter its lock password. On the command line, --lock-file names a file that holds it.":               "Enter its lock password.",
		"`keyward secret list` shows the names. Capitals count.":                                              "Capitals count.",
	} {
		if got := windowHint(hint); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
