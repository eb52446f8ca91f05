package app

import (
	"keyward/backend/claim"
	"keyward/backend/profile"
)

// ArrivalService is the review of a file.
type ArrivalService struct{ *core }

// Answers are what the arrival dialog collects. See claim.Options.
type Answers struct {
	Token          string `json:"review_token"`
	SharePassword  string `json:"share_password"`
	LockPassword   string `json:"lock_password"`
	CopyTo         string `json:"copy_to"`
	KeepKey        bool   `json:"keep_key"`
	KeepDID        bool   `json:"keep_did"`
	KeepAutostart  bool   `json:"keep_autostart"`
	KeepAuthorized bool   `json:"keep_authorized"`
}

// InspectFile reviews a file without touching it.
func (s *ArrivalService) InspectFile(path, lockPassword string) (claim.Inspection, error) {
	return withInstall(s.core, func(install *profile.Install) (claim.Inspection, error) {
		return claim.Inspect(install, path, optional(lockPassword))
	})
}

// ReviewedCode is a file of code that a review mentions.
func (s *ArrivalService) ReviewedCode(path, token, file string) (string, error) {
	return withInstall(s.core, func(install *profile.Install) (string, error) { return claim.Code(install, path, token, file) })
}

// AcceptFile approves one of the owner's own agents.
func (s *ArrivalService) AcceptFile(path string, answers Answers) (claim.Result, error) {
	return s.approve(claim.Accept, path, answers)
}

// ClaimFile makes an agent the owner's, under a new identity.
func (s *ArrivalService) ClaimFile(path string, answers Answers) (claim.Result, error) {
	return s.approve(claim.Claim, path, answers)
}

func (s *ArrivalService) approve(
	how func(*profile.Install, string, claim.Options) (claim.Result, error), path string, answers Answers,
) (claim.Result, error) {
	defer s.announceChange()
	return withInstall(s.core, func(install *profile.Install) (claim.Result, error) {
		return how(install, path, claim.Options{
			Token: answers.Token, SharePassword: optional(answers.SharePassword), LockPassword: optional(answers.LockPassword),
			CopyTo: answers.CopyTo, KeepKey: answers.KeepKey, KeepDID: answers.KeepDID,
			KeepAutostart: answers.KeepAutostart, KeepAuthorized: answers.KeepAuthorized,
		})
	})
}
