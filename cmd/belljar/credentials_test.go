package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/belljar/belljar/internal/natstest"
)

// certify writes cert.pem and key.pem, for a server and a client on loopback and as their own authority.
func certify(t *testing.T, dir string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}, IsCA: true, BasicConstraintsValid: true}
	check(t, errors.Join(
		os.WriteFile(dir+"/cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, private))(t)}), 0o600),
		os.WriteFile(dir+"/key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))(t)}), 0o600)))
}

// enrol writes user.creds, and returns the configuration of a server that takes it.
func enrol(t *testing.T, dir string) string {
	operator, system, account, user := must(nkeys.CreateOperator())(t), must(nkeys.CreateAccount())(t), must(nkeys.CreateAccount())(t), must(nkeys.CreateUser())(t)
	name := func(key nkeys.KeyPair) string { return must(key.PublicKey())(t) }
	claims := jwt.NewAccountClaims(name(account))
	claims.Limits.DiskStorage = -1
	token := must(jwt.NewUserClaims(name(user)).Encode(account))(t)
	check(t, os.WriteFile(dir+"/user.creds", must(jwt.FormatUserConfig(token, must(user.Seed())(t)))(t), 0o600))
	return fmt.Sprintf("operator: %s\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: {%[2]s: %s, %s: %s}\n", must(jwt.NewOperatorClaims(name(operator)).Encode(operator))(t),
		name(system), must(jwt.NewAccountClaims(name(system)).Encode(operator))(t), name(account), must(claims.Encode(operator))(t))
}

func TestNATSWithCredentialsAndTLS(t *testing.T) {
	d := newDesk(t)
	keys := d.dir + "/out"
	certify(t, keys)
	server := natstest.Start(t, enrol(t, keys)+fmt.Sprintf(`tls {cert_file: "%s/cert.pem", key_file: "%[1]s/key.pem", ca_file: "%[1]s/cert.pem", verify: true}`, keys))
	const credentials, authority, identity = "credentials: out/user.creds, ", "ca: out/cert.pem, ", "cert: out/cert.pem, key: out/key.pem"
	settings := fmt.Sprintf("cluster: {nats: 'tls://%s', %stls: {%s%s}}\nlease:", server.Address, credentials, authority, identity)
	d.edit("belljar.yaml", "lease:", settings)
	d.start(d.command("worker")).await(t, "worker is ready")
	out, _ := d.run("tools", "call", "execute_python", code("import os; os.listdir('/out')", ""))
	contains(t, out, `"value":"['.keep', 'cert.pem']"`) // the secrets are hidden, though they are in a mount

	for _, missing := range []string{credentials, authority, identity} {
		d.edit("belljar.yaml", settings, strings.Replace(settings, missing, "", 1))
		said, _ := d.command("approvals", "list").CombinedOutput()
		contains(t, string(said), "cannot connect to NATS")
		d.edit("belljar.yaml", strings.Replace(settings, missing, "", 1), settings)
	}
}
