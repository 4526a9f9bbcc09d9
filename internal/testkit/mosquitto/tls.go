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
)

// authority is a broker's private CA.
type authority struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// TLS serves TLS with a certificate from a new private CA, found at CAFile.
func TLS() Option {
	return func(b *Broker) {
		b.CAFile, _ = b.issue("ca", &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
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
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	b.check(err)
	certificate.Subject = pkix.Name{CommonName: name}
	certificate.NotBefore, certificate.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	if certificate.IsCA {
		b.authority = &authority{certificate, key}
	}
	signed, err := x509.CreateCertificate(rand.Reader, certificate, b.authority.certificate, &key.PublicKey, b.authority.key)
	b.check(err)
	if certificate.IsCA {
		b.authority.certificate, err = x509.ParseCertificate(signed)
		b.check(err)
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	b.check(err)
	return b.write(name+".crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		b.write(name+".key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
}

func (b *Broker) clientTLS(name string) *tls.Config {
	own, err := tls.LoadX509KeyPair(b.ClientCertificate(name))
	b.check(err)
	config := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{own}}
	config.RootCAs.AddCert(b.authority.certificate)
	return config
}
