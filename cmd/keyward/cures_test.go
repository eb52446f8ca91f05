package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/internal/testkit/source"
)

// vocabulary has each command's path without "keyward", with the flags that it takes. Under "" are all flags.
func vocabulary() map[string]map[string]bool {
	words := map[string]map[string]bool{"": {}}
	var add func(*cobra.Command)
	add = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			flags := map[string]bool{}
			note := func(flag *pflag.Flag) { flags["--"+flag.Name], words[""]["--"+flag.Name] = true, true }
			cmd.InitDefaultHelpFlag()
			cmd.LocalFlags().VisitAll(note)
			cmd.InheritedFlags().VisitAll(note)
			words[strings.TrimPrefix(cmd.CommandPath(), "keyward ")] = flags
			add(cmd)
		}
	}
	add((&cli{}).root(""))
	return words
}

func TestEveryCureIsARealCommandOrFlag(t *testing.T) {
	words, cures := vocabulary(), source.Cures()
	if len(cures) == 0 {
		t.Fatal("found no cure in the source")
	}
	for _, cure := range cures {
		command, typed := cure.Action, cure.Arguments
		if strings.HasPrefix(command, "--") {
			command, typed = "", append(typed, command)
		}
		flags, found := words[command]
		if !found || cure.Action == "" {
			t.Errorf("%s: the action %q is not a command, written out", cure.File, cure.Action)
		}
		for _, word := range typed {
			if strings.HasPrefix(word, "--") && !flags[word] {
				t.Errorf("%s: the cure %q has no flag %s", cure.File, cure.Action, word)
			}
		}
	}
}

// Every sentence is read, since a hint may reach WithHint through any variable.
func TestTheBackendNamesNoCommandOrFlagOutsideACure(t *testing.T) {
	words := vocabulary()
	mention := regexp.MustCompile(`\Wkeyward ([a-z-]+)|\w.*[ (` + "`" + `](--[a-z-]+)`)
	for _, file := range source.Backend() {
		texts := source.Literals(file.File)
		switch file.Name.Name {
		case "daemon": // its operator is at a terminal
			continue
		case "checklist": // a finding has a cure for terminals, and the window has its own
			texts = nil
			for _, arguments := range file.Calls("WithHint") {
				texts = append(texts, source.Literals(arguments[0])...)
			}
		}
		for _, text := range texts {
			for _, found := range mention.FindAllStringSubmatch(text, -1) {
				if command, flag := found[1], found[2]; (command != "" && words[command] != nil) || words[""][flag] {
					t.Errorf("%s: use WithCure for %q", file.Path, text)
				}
			}
		}
	}
}
