package web

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"facegate/internal/privatefile"
)

// Apple's devices refuse a server certificate that lasts longer than 825 days.
const certificateLife = 800 * 24 * time.Hour

// certificate reads the configured certificate, or else the self-signed one, which it makes
// when there is none or it has run out.
func (c Config) certificate(stateDir string, now time.Time) (tls.Certificate, error) {
	if c.CertFile != "" {
		return tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	}
	path := filepath.Join(privateDir(stateDir), "self-signed.pem")
	kept, err := tls.LoadX509KeyPair(path, path)
	if err == nil && now.Before(kept.Leaf.NotAfter) {
		return kept, nil
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return kept, fmt.Errorf("%s: %w (delete it to get a new one)", path, err)
	}
	both, err := selfSign(now)
	if err != nil {
		return kept, err
	}
	if err := privatefile.MkdirAll(filepath.Dir(path)); err != nil {
		return kept, err
	}
	if err := privatefile.Write(path, both); err != nil {
		return kept, err
	}
	return tls.X509KeyPair(both, both)
}

// selfSign returns a certificate and its key as PEM. It is no authority, so a phone that
// trusts it trusts nothing else by it.
func selfSign(now time.Time) ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "facegate"},
		NotBefore:   now.Add(-24 * time.Hour),
		NotAfter:    now.Add(certificateLife),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames:    []string{"localhost", networkName()},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...), nil
}

// networkName is this machine's name under multicast DNS, which Raspberry Pi OS answers to.
func networkName() string {
	name, err := os.Hostname()
	if err != nil {
		return "localhost"
	}
	name, _, _ = strings.Cut(name, ".")
	return name + ".local"
}

// fingerprint is what a browser shows as the certificate's SHA-256.
func fingerprint(certificate tls.Certificate) string {
	return fmt.Sprintf("% X", sha256.Sum256(certificate.Certificate[0]))
}
