//go:build unix && !linux

package confine

func launch(p *plan, s *streams) (sandbox, error) {
	return launchSeatbelt("/usr/bin/sandbox-exec", p, s)
}
