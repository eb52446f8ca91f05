package runner

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"keyward/backend/agent"
	"keyward/backend/config"
	"keyward/backend/fault"
	"keyward/backend/internal/custody"
	"keyward/backend/receipt"
	"keyward/backend/runner/media"
	"keyward/backend/runner/provider"
	"keyward/backend/secrets"
	"keyward/internal/text"
)

// MediaChoice is a media grant as its owner types it.
type MediaChoice struct {
	Kind string `json:"kind"`
	// Provider is chosen as for ChooseModel.
	Provider Provider `json:"provider"`
	Model    string   `json:"model"`
	// Voice and Samples are for speech.
	Voice   string `json:"voice"`
	Samples bool   `json:"voice_samples"`
}

// MediaStatus is what an agent may do with pictures and sound.
type MediaStatus struct {
	Grants []MediaGrant `json:"grants"`
	// Samples are those that it may send without asking about them again.
	Samples []receipt.Sample `json:"voice_samples"`
}

// MediaGrant is one grant. Problem says why it cannot be used, and is empty if it can.
type MediaGrant struct {
	receipt.Media
	Problem string `json:"problem"`
}

// ParseMediaKind refuses any word but the three.
func ParseMediaKind(typed string) (receipt.MediaKind, error) {
	if kind := receipt.MediaKind(typed); slices.Contains(receipt.MediaKinds(), kind) {
		return kind, nil
	}
	return "", fault.New(fault.Usage, "the kind of media is image, speech or transcription")
}

func (c MediaChoice) grant() (grant receipt.Media, err error) {
	const longest = 200
	grant = receipt.Media{
		Provider: strings.TrimSpace(c.Provider.ID), Model: strings.TrimSpace(c.Model),
		Voice: strings.TrimSpace(c.Voice), Samples: c.Samples,
	}
	switch grant.Kind, err = ParseMediaKind(c.Kind); {
	case err != nil:
	case grant.Model == "":
		err = fault.New(fault.Usage, "name the model, exactly as the provider writes it")
	case max(len(grant.Model), len(grant.Voice)) > longest || strings.ContainsFunc(grant.Model+grant.Voice, text.Unsafe):
		err = fault.New(fault.Refused, "the name of a model or a voice has up to %d bytes, and no invisible character", longest)
	case grant.Kind != receipt.Speech && (grant.Voice != "" || grant.Samples):
		err = fault.New(fault.Usage, "only speech has a voice, and voice samples")
	}
	return grant, err
}

// SetMedia grants one kind, in place of any grant of it. Like ChooseModel, it writes the provider's type and address into the file.
func SetMedia(a *agent.Agent, choice MediaChoice) (agent.Report, error) {
	grant, err := choice.grant()
	if err != nil {
		return agent.Report{}, err
	}
	state, err := a.Source().Read()
	if err != nil {
		return agent.Report{}, err
	}
	entry, redefined, err := entryFor(state, choice.Provider)
	if err != nil {
		return agent.Report{}, err
	}
	defined := provider.Entry{ID: entry.ID, Type: entry.Type, BaseURL: entry.BaseURL}
	direct, err := provider.Direct(defined, nil)
	switch {
	case err != nil:
		return agent.Report{}, err
	case !direct.MakesMedia():
		return agent.Report{}, fault.New(fault.Usage, "a provider of type %s makes no images, speech or transcripts", entry.Type).
			WithHint("Choose one that speaks OpenAI's API. The agent's own model can stay as it is.")
	case grant.Samples && entry.Type != provider.OpenAICompatible:
		return agent.Report{}, fault.New(fault.Usage, "a provider of type %s takes no voice sample with a text", entry.Type).
			WithHint("Make the voice in your account there, and give its id as the voice.")
	}
	grant.Origin = direct.Origin()
	report, err := a.Source().Signed(func(e *custody.Edit) error {
		if redefined {
			config.PutProvider(e.Config, entry.Entry())
		}
		grants := e.Grants()
		grants.PutMedia(grant)
		e.SetGrants(grants)
		e.Log("permissions_changed", string(grant.Kind), "Allowed %s, with %s", grant.Words(), grant.Model)
		return nil
	})
	if err != nil || !redefined {
		return report, err
	}
	return report, takeBack(state.Install, defined)
}

// SwitchMediaOff takes away the grants of some kinds. What was made stays among the agent's files.
func SwitchMediaOff(a *agent.Agent, kinds ...receipt.MediaKind) (agent.Report, error) {
	return a.Source().Signed(func(e *custody.Edit) error {
		grants := e.Grants()
		for _, kind := range kinds {
			if grant, granted := grants.MediaOf(kind); granted {
				grants.DropMedia(kind)
				e.Log("permissions_changed", string(kind), "Withdrew %s", grant.Words())
			}
		}
		e.SetGrants(grants)
		return nil
	})
}

// Media changes nothing, and asks no provider.
func (r *Runner) Media() (MediaStatus, error) {
	state, err := r.State()
	if err != nil {
		return MediaStatus{}, err
	}
	status, grants := MediaStatus{Grants: []MediaGrant{}, Samples: []receipt.Sample{}}, r.grants(state)
	for _, grant := range grants.Media {
		shown := MediaGrant{Media: grant}
		resolved, err := r.resolveMedia(state, grant)
		if err == nil {
			err = resolved.CheckKey()
		}
		if err != nil {
			shown.Problem = fault.From(err).Message
		}
		status.Grants = append(status.Grants, shown)
	}
	for _, stored := range grants.Samples {
		status.Samples = append(status.Samples, receipt.ParseSample(stored))
	}
	return status, nil
}

// ForgetSamples makes the agent ask again about the voice samples with a name, or whose digest begins so.
func ForgetSamples(a *agent.Agent, named string) (agent.Report, error) {
	const shortestDigest = 6
	return a.Source().Signed(func(e *custody.Edit) error {
		matching := slices.DeleteFunc(e.Grants().Samples, func(stored string) bool {
			sample := receipt.ParseSample(stored)
			return sample.Name != named && (len(named) < shortestDigest || !strings.HasPrefix(sample.Digest, strings.ToLower(named)))
		})
		if len(matching) == 0 {
			return fault.New(fault.Failed, "the agent has no voice sample %.200q", named).WithCode(fault.NotFound).
				WithCure("see them", "media show")
		}
		for _, stored := range matching {
			if err := agent.PutGrant(e, agent.Grant{Kind: agent.SampleGrant, Value: stored}, false); err != nil {
				return err
			}
		}
		return nil
	})
}

// ShownFile is one of the agent's files as a page may have it.
type ShownFile struct {
	// Kind is picture, sound or text, and empty for what can only be saved.
	Kind string `json:"kind"`
	Type string `json:"type"`
	// Content is the beginning of a text, or else all of the file in base64.
	Content string `json:"content"`
}

// ShowFile goes by the content alone, since the file and the row that names it may be a stranger's.
func ShowFile(a *agent.Agent, path string) (ShownFile, error) {
	const longestText = 64 << 10
	content, err := a.File(path)
	if err != nil {
		return ShownFile{}, err
	}
	file := media.Sniff(content)
	switch whole := provider.NewImage(file.Type, content); {
	case file.Kind == media.Sound, file.Kind == media.Picture && whole.Showable():
		return ShownFile{string(file.Kind), file.Type, whole.Base64}, nil
	case file.Kind == "" && strings.HasSuffix(path, ".txt") && utf8.Valid(content):
		state, err := a.Source().Read()
		if err != nil {
			return ShownFile{}, err
		}
		words := text.Shorten(secrets.Redactor(state)(string(content)), longestText) // as all else in the chat
		return ShownFile{string(media.Text), "text/plain", cmp.Or(words, "(No words.)")}, nil
	}
	return ShownFile{}, nil
}
