package app

import (
	"context"

	"keyward/backend/fleet"
	"keyward/backend/identity"
	"keyward/backend/profile"
)

// IdentityService is the owner's identity in Settings.
type IdentityService struct{ *core }

// IdentitySummary asks no key store.
func (s *IdentityService) IdentitySummary() (profile.Summary, error) {
	return withInstall(s.core, func(install *profile.Install) (profile.Summary, error) { return install.Summary(), nil })
}

// ContactCard is what others need to seal a copy to the owner. It is public.
func (s *IdentityService) ContactCard() (string, error) {
	return withInstall(s.core, func(install *profile.Install) (string, error) {
		_, err := install.Contact()
		return install.ContactCard, err
	})
}

// RotateIdentity replaces the phrase and this computer's keys after a leak.
func (s *IdentityService) RotateIdentity(newAgentDIDs bool) (fleet.Handover, error) {
	return runJob(s.core, "handover", func(ctx context.Context, agents *fleet.Fleet) (fleet.Handover, error) {
		return agents.Rotate(ctx, newAgentDIDs)
	})
}

// ReachAgents tries again to move every agent to the current phrase.
func (s *IdentityService) ReachAgents() (fleet.Handover, error) {
	return runJob(s.core, "handover", func(ctx context.Context, agents *fleet.Fleet) (fleet.Handover, error) { return agents.Reach(ctx) })
}

// UnreachedAgents lists those that still answer to a replaced phrase.
func (s *IdentityService) UnreachedAgents() ([]fleet.Unreached, error) {
	return runJob(s.core, "unreached", func(ctx context.Context, agents *fleet.Fleet) ([]fleet.Unreached, error) {
		return agents.Unreached(ctx)
	})
}

// ForgetPhrase deletes a replaced phrase for good.
func (s *IdentityService) ForgetPhrase(owner string, despiteUnreached bool) error {
	_, err := runJob(s.core, "unreached", func(ctx context.Context, agents *fleet.Fleet) ([]fleet.Unreached, error) {
		return agents.ForgetPhrase(ctx, identity.DID(owner), despiteUnreached)
	})
	return err
}
