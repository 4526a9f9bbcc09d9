package login

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"facegate/internal/privatefile"
)

// Owner is the administrator whose password SetPassword sets, and who can log in without a name.
const Owner = "owner"

// A Role is what an operator may do.
type Role string

// An Administrator may do everything, and a Viewer only look.
const (
	Administrator Role = "administrator"
	Viewer        Role = "viewer"
)

// An Operator is somebody who can log in.
type Operator struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
}

// The ways in which a change of operators is refused, beside InvalidError.
var (
	ErrNoOperator = errors.New("there is no operator of that name")
	ErrNameTaken  = errors.New("there is an operator of that name already")
)

// An InvalidError refuses a name, role or password.
type InvalidError string

func (e InvalidError) Error() string { return string(e) }

func invalid(format string, args ...any) error { return InvalidError(fmt.Sprintf(format, args...)) }

type account struct {
	Operator
	Password storedPassword `json:"password"`
}

const operatorsVersion = 1

// An operatorsFile holds everybody but the Owner.
type operatorsFile struct {
	Version   int       `json:"version"`
	Operators []account `json:"operators"`
}

func operatorsPath(dir string) string { return filepath.Join(dir, "operators.json") }

func readAccounts(dir string) ([]account, error) {
	data, err := os.ReadFile(operatorsPath(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file operatorsFile
	if json.Unmarshal(data, &file) != nil || file.Version != operatorsVersion {
		return nil, errors.New("web/operators.json in the data folder is damaged or from a newer facegate: " +
			"restore or delete it. The owner's password still works")
	}
	return file.Operators, nil
}

func indexOf(accounts []account, name string) int {
	return slices.IndexFunc(accounts, func(a account) bool { return strings.EqualFold(a.Name, canonical(name)) })
}

func isOwner(name string) bool { return strings.EqualFold(canonical(name), Owner) }

// findAccount gives, for an unknown name, an account that no password matches, so that a guess takes as long.
// Damage to the Owner's file or to the others' does not lock out the rest.
func findAccount(dir, name string) (account, error) {
	password, ownerErr := readPassword(dir)
	accounts, err := readAccounts(dir)
	noOwner := errors.Is(ownerErr, ErrNoPassword)
	switch i := indexOf(accounts, name); {
	case noOwner && len(accounts) == 0:
		return account{}, ErrNoPassword
	case isOwner(name) && !noOwner:
		return account{Operator: Operator{Name: Owner, Role: Administrator}, Password: password}, ownerErr
	case i >= 0:
		return accounts[i], nil
	case name == "":
		return account{}, nil
	}
	return account{}, err
}

// Operators are those who can log in, as stored in Dir. Names are matched in any case.
// Each change is told to Audit, unless that is nil, in words that hold no password.
type Operators struct {
	Dir   string
	Audit func(details string)
}

// List gives the Owner first, if they have a password.
func (o Operators) List() ([]Operator, error) {
	operators := []Operator{}
	if _, err := os.Stat(passwordFile(o.Dir)); err == nil {
		operators = append(operators, Operator{Name: Owner, Role: Administrator})
	}
	accounts, err := readAccounts(o.Dir)
	for _, account := range accounts {
		operators = append(operators, account.Operator)
	}
	return operators, err
}

// A name has no brackets, which mark the command's users in the audit log.
var validName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN .'’@_+-]{0,63}$`)

func (r Role) validate() error {
	if r != Administrator && r != Viewer {
		return invalid("the role must be %s or %s", Administrator, Viewer)
	}
	return nil
}

// Add gives somebody a login.
func (o Operators) Add(ctx context.Context, operator Operator, password string) error {
	operator.Name = strings.Join(strings.Fields(canonical(operator.Name)), " ")
	if isOwner(operator.Name) {
		return invalid("the name %q is kept for the password that `facegate password` sets", Owner)
	} else if !validName.MatchString(operator.Name) {
		return invalid("a name starts with a letter or digit, and has up to 64 of those, spaces and . ' @ _ + -")
	}
	stored, err := newPassword(password)
	if err := cmp.Or(operator.Role.validate(), err); err != nil {
		return err
	}
	details := fmt.Sprintf("the operator %s added, as %s", operator.Name, operator.Role)
	return o.audited(details, o.edit(ctx, func(accounts []account) ([]account, error) {
		if indexOf(accounts, operator.Name) >= 0 {
			return nil, ErrNameTaken
		}
		return append(accounts, account{Operator: operator, Password: stored}), nil
	}))
}

// SetPassword ends the operator's sessions.
func (o Operators) SetPassword(ctx context.Context, name, password string) error {
	details := "the operator " + name + " given a new password"
	if isOwner(name) {
		return o.audited(details, SetPassword(o.Dir, password))
	}
	stored, err := newPassword(password)
	if err != nil {
		return err
	}
	return o.audited(details, o.change(ctx, name, func(a *account) { a.Password = stored }))
}

// SetRole holds at once, in open sessions too.
func (o Operators) SetRole(ctx context.Context, name string, role Role) error {
	if isOwner(name) {
		return invalid("the owner is always an administrator")
	} else if err := role.validate(); err != nil {
		return err
	}
	details := fmt.Sprintf("the operator %s made %s", name, role)
	return o.audited(details, o.change(ctx, name, func(a *account) { a.Role = role }))
}

// Remove ends an operator's login and sessions. It works for the Owner too.
func (o Operators) Remove(ctx context.Context, name string) error {
	details := "the operator " + name + " removed"
	if isOwner(name) {
		if err := os.Remove(passwordFile(o.Dir)); errors.Is(err, fs.ErrNotExist) {
			return ErrNoOperator
		} else if err != nil {
			return err
		}
		return o.audited(details, privatefile.SyncDir(o.Dir))
	}
	return o.audited(details, o.edit(ctx, func(accounts []account) ([]account, error) {
		i := indexOf(accounts, name)
		if i < 0 {
			return nil, ErrNoOperator
		}
		return slices.Delete(accounts, i, i+1), nil
	}))
}

func (o Operators) audited(details string, err error) error {
	if err == nil && o.Audit != nil {
		o.Audit(details)
	}
	return err
}

func (o Operators) change(ctx context.Context, name string, change func(*account)) error {
	return o.edit(ctx, func(accounts []account) ([]account, error) {
		i := indexOf(accounts, name)
		if i < 0 {
			return nil, ErrNoOperator
		}
		change(&accounts[i])
		return accounts, nil
	})
}

func (o Operators) edit(ctx context.Context, change func([]account) ([]account, error)) error {
	if err := privatefile.MkdirAll(o.Dir); err != nil {
		return err
	}
	unlock, err := privatefile.Lock(ctx, o.Dir)
	if err != nil {
		return err
	}
	defer unlock()
	accounts, err := readAccounts(o.Dir)
	if err != nil {
		return err
	}
	if accounts, err = change(accounts); err != nil {
		return err
	}
	data, _ := json.Marshal(operatorsFile{Version: operatorsVersion, Operators: accounts}) // strings cannot fail
	return privatefile.Write(operatorsPath(o.Dir), data)
}
