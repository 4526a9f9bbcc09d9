package mosquitto

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"facegate/internal/testkit/check"
)

// authority is a broker's private CA.
type authority struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// TLS serves TLS with a certificate from a new private CA, found at CAFile.
func TLS() Option {
	return func(b *Broker) {
		root := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
		b.CAFile, _ = b.issue("ca", root)
		certFile, keyFile := b.issue("server", &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}})
		b.URL = "mqtts://" + b.Address
		b.settings = append(b.settings, "cafile "+b.CAFile, "certfile "+certFile, "keyfile "+keyFile)
	}
}

// MutualTLS is TLS that demands a ClientCertificate, and takes the user's name from it.
func MutualTLS() Option {
	return func(b *Broker) {
		TLS()(b)
		b.settings = append(b.settings, "require_certificate true", "use_identity_as_username true")
	}
}

// ClientCertificate has the broker's CA issue a certificate for a user.
func (b *Broker) ClientCertificate(name string) (certFile, keyFile string) {
	return b.issue(name, &x509.Certificate{})
}

// issue signs a certificate. A CA signs itself, and becomes the authority.
func (b *Broker) issue(name string, certificate *x509.Certificate) (certFile, keyFile string) {
	key := check.Value(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	certificate.Subject = pkix.Name{CommonName: name}
	certificate.NotBefore, certificate.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	if certificate.IsCA {
		b.authority = &authority{certificate: certificate, key: key}
	}
	ca := b.authority
	signed := check.Value(x509.CreateCertificate(rand.Reader, certificate, ca.certificate, &key.PublicKey, ca.key))
	if certificate.IsCA {
		ca.certificate = check.Value(x509.ParseCertificate(signed))
	}
	private := check.Value(x509.MarshalPKCS8PrivateKey(key))
	return b.write(name+".crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		b.write(name+".key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
}

func (b *Broker) clientTLS(name string) *tls.Config {
	own := check.Value(tls.LoadX509KeyPair(b.ClientCertificate(name)))
	config := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{own}}
	config.RootCAs.AddCert(b.authority.certificate)
	return config
}
