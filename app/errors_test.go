package app

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"keyward/backend/fault"
	"keyward/backend/fleet"
	"keyward/backend/profile"
	"keyward/internal/testkit"
	"keyward/internal/testkit/model"
	"keyward/internal/testkit/source"
)

func TestWrappedFaultReachesThePageAsJSON(t *testing.T) {
	err := fmt.Errorf("a.adf: %w", fault.New(fault.Locked, "wrong password").WithCode(fault.WrongPassword).
		WithHint("Ask the sender.").WithCure("enter it", "unlock"))
	encoded, _ := FormatError(err).(string)
	var got Failure
	if err := json.Unmarshal([]byte(encoded), &got); err != nil {
		t.Fatal(err)
	}
	want := Failure{
		fault.Locked, fault.WrongPassword, "a.adf: wrong password", "Ask the sender.", &fault.Cure{Goal: "enter it", Action: "unlock"},
	}
	if !reflect.DeepEqual(got, want) {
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

func TestTheWindowWordsOrLeavesOutEveryCure(t *testing.T) {
	const path = "frontend/src/common/cures.ts"
	table := string(testkit.Must(os.ReadFile(filepath.Join(testkit.Root(), path))))
	for _, cure := range source.Cures() {
		if !strings.Contains(table, "\n  '"+cure.Action+"': ") && !strings.Contains(table, "\n  "+cure.Action+": ") {
			t.Errorf("%s: %s has no row for %q", cure.File, path, cure.Action)
		}
	}
}

func TestTheListenersRefusalReachesThePageAsData(t *testing.T) {
	a, path := chatting(t, model.Turns(t))
	twin := filepath.Join(filepath.Dir(path), "twin.adf")
	testkit.OK(t, os.WriteFile(twin, testkit.Must(os.ReadFile(path)), 0o600))
	testkit.Must(fleet.Of(testkit.Must(a.core.profile())).Track(filepath.Dir(path)))
	testkit.OK(t, a.StartReceiving(profile.Listener{Address: "127.0.0.1:0"}))
	problem := cmp.Or(testkit.Must(a.ReceivingFor(path)).Problem, testkit.Must(a.ReceivingFor(twin)).Problem)
	if problem == nil || problem.Cure == nil || problem.Cure.Action != "rekey" || strings.Contains(problem.Hint, "keyward") {
		t.Errorf("got %+v", problem)
	}
}
