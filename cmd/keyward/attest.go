package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"keyward/backend/agent"
	"keyward/backend/attest"
	"keyward/backend/fault"
	"keyward/backend/identity"
	"keyward/internal/text"
)

func (c *cli) attestGroup() *cobra.Command {
	return group("attest", "Certificates: who owns an agent, and what its peers say of it", "keyward attest list scout.adf",
		c.build(command{
			use: "list FILE", short: "Show an agent's certificates and where it came from", example: "keyward attest list scout.adf",
			run: func(args []string) error {
				_, err := c.listAttestations(args[0])
				return err
			},
		}),
		c.issueCommand(),
		c.build(command{
			use: "add FILE [CERTIFICATE]", short: "Store a certificate that a peer issued about this agent",
			long: "\nCERTIFICATE is a file. Without it, stdin is read.", example: "keyward attest add scout.adf member.json",
			run: c.changing(func(a *agent.Agent, args []string) error {
				document, err := c.readDocument("certificate", optional(args, 0, stdinPath), maxSmallFile)
				if err != nil {
					return err
				}
				return a.AddCertificate(document)
			}),
		}),
		c.verifyCommand(),
	)
}

func (c *cli) listAttestations(path string) (agent.Attestations, error) {
	install, err := c.home.InstallIfAny()
	if err != nil {
		return agent.Attestations{}, err
	}
	found, err := agent.AttestationsOf(install, path)
	if err != nil {
		return found, err
	}
	return found, c.result(found, func() {
		if len(found.Certificates) == 0 {
			c.say("It has no certificates.")
		}
		for _, certificate := range found.Certificates {
			c.printCertificate(certificate)
			c.stdout.line("")
		}
		var steps []string
		for _, step := range found.Provenance {
			line := fmt.Sprintf("%s  %s", step.DID, step.How)
			if step.By != "" {
				line += fmt.Sprintf(" on %s by %s", text.DayOf(step.At), step.By)
			}
			steps = append(steps, line)
		}
		c.stdout.list("Provenance, oldest first:", steps)
	})
}

func describeValidity(validity attest.Validity) string {
	return cmp.Or(map[attest.Validity]string{
		attest.FormerIdentity: "about a former identity", attest.OtherSubject: "about another agent",
	}[validity], spaced(validity))
}

// printCertificate leads with the verdict, which a role's name could otherwise imitate.
func (c *cli) printCertificate(certificate agent.Certificate) {
	c.stdout.line("%s: %s", describeValidity(certificate.Validity), certificate.Role)
	issuer := string(certificate.Issuer)
	if certificate.IssuedBy != "" {
		issuer += " (" + spaced(certificate.IssuedBy) + ")"
	}
	c.stdout.table(slices.DeleteFunc([][]string{
		{"  Issuer", issuer}, {"  Subject", string(certificate.Subject)}, {"  Scope", certificate.Scope},
		{"  Issued", text.WhenOf(certificate.IssuedAt)}, {"  Expires", text.WhenOf(certificate.ExpiresAt)},
	}, func(row []string) bool { return row[1] == "" }))
}

func (c *cli) issueCommand() *cobra.Command {
	var statement agent.PeerStatement
	return c.build(command{
		use: "issue FILE", short: "Sign a certificate about another agent, and print it",
		long:    "\nThe roles owner, operator, runtime, clone and rotation are reserved.",
		example: "keyward attest issue lead.adf --subject did:key:z6Mk... --role member > member.json",
		flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&statement.Subject, "subject", "", "the other agent's `DID` (required)")
			flags.StringVar(&statement.Role, "role", "", "a `word` for what it is, such as member (required)")
			flags.StringVar(&statement.Scope, "scope", "", "`text` that narrows the role")
			flags.StringVar(&statement.Expires, "expires", "", "the `date` when it ends, such as 2030-12-31")
		},
		run: func(args []string) error {
			if statement.Subject == "" || statement.Role == "" {
				return fault.New(fault.Usage, "a certificate needs --subject and --role").
					WithHint("`keyward inspect` shows an agent's DID.")
			}
			return c.withAgent(func(a *agent.Agent, _ []string) error {
				certificate, err := a.IssueCertificate(statement)
				if err == nil {
					c.stdout.raw(escapeJSON(certificate) + "\n")
				}
				return err
			})(args)
		},
	})
}

func (c *cli) verifyCommand() *cobra.Command {
	var subject string
	return c.build(command{
		use: "verify [CERTIFICATE]", short: "Check a certificate, or every certificate in an agent file",
		long: `
Without a file, stdin is read. It exits 5 for a certificate that is not valid,
and for an agent with one that is forged or about another agent.`,
		example: "keyward attest verify member.json\nkeyward attest verify scout.adf",
		flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&subject, "subject", "", "also require the certificate to be about this `DID`")
		},
		run: func(args []string) error {
			path := optional(args, 0, stdinPath)
			if !isAgentFile(path) {
				return c.verifyCertificate(path, identity.DID(strings.TrimSpace(subject)))
			}
			if subject != "" {
				return fault.New(fault.Usage, "--subject is for a single certificate").
					WithHint("Those in an agent are checked against its own DID.")
			}
			found, err := c.listAttestations(path)
			if err == nil && slices.ContainsFunc(found.Certificates, func(one agent.Certificate) bool {
				return one.Validity == attest.BadSignature || one.Validity == attest.OtherSubject
			}) {
				err = fault.New(fault.Refused, "%s holds a certificate that is forged or about another agent", filepath.Base(path)).
					WithHint("Rely only on those shown as valid.")
			}
			return err
		},
	})
}

func (c *cli) verifyCertificate(path string, subject identity.DID) error {
	document, err := c.readDocument("certificate", path, maxSmallFile)
	if err != nil {
		return err
	}
	certificate, err := agent.VerifyCertificate(document, subject)
	if err == nil {
		err = c.result(certificate, func() { c.printCertificate(certificate) })
	}
	if err == nil && certificate.Validity != attest.Valid {
		err = fault.New(fault.Refused, "the certificate is not valid: %s", describeValidity(certificate.Validity)).
			WithHint("Ask its issuer for a new one.")
	}
	return err
}

// isAgentFile peeks only at regular files, since a pipe can be read just once.
func isAgentFile(path string) bool {
	const magic = "SQLite format 3\x00"
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || strings.EqualFold(filepath.Ext(path), ".adf") {
		return strings.EqualFold(filepath.Ext(path), ".adf")
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	header, _ := io.ReadAll(io.LimitReader(file, int64(len(magic))))
	return string(header) == magic
}
