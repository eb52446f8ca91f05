package private

import (
	"sync/atomic"
	"testing"
	"time"
)

func TestIdleKeysAreZeroedAndReportedWithNothingAskingForThem(t *testing.T) {
	var skipped atomic.Int64
	vault := Vault{Now: func() time.Time { return time.Now().Add(time.Duration(skipped.Load())) }}
	locked := make(chan struct{}, 1)
	vault.OnLock(func() { locked <- struct{}{} })
	vault.Put("opened", &Key{})
	skipped.Store(int64(IdleLimit - 20*time.Millisecond))
	vault.Lend("lent", &Key{}, "a relay") // sets the alarm by the clock as it now is

	<-locked
	vault.mu.Lock()
	defer vault.mu.Unlock()
	if len(vault.keys) != 1 || vault.keys["lent"].key == nil || vault.stopAlarm != nil {
		t.Errorf("it holds %d keys, and an alarm is set: %v", len(vault.keys), vault.stopAlarm != nil)
	}
}
