package main

import (
	"context"
	"fmt"
	"os"

	"facegate/daemon/config"
	"facegate/daemon/web"
	"facegate/daemon/web/login"
	"facegate/internal/command/people"
	"facegate/internal/event"
)

type loginPlace struct {
	Config  string `xor:"door" type:"path" placeholder:"FILE" help:"Config (default: /etc/facegate/facegate.yaml)."`
	DataDir string `xor:"door" type:"path" placeholder:"DIR" help:"The door's data folder, instead of a config."`
}

func (p loginPlace) with(do func(login.Operators, config.Config) error) error {
	settings := config.Config{DataDir: p.DataDir}
	var err error
	if p.DataDir == "" {
		settings, err = config.Load(p.Config)
	} else {
		_, err = os.Stat(p.DataDir) // a mistyped folder would leave the old password in force
	}
	if err != nil {
		return people.ExplainPermission(err)
	}
	operators := web.Operators(settings.DataDir)
	operators.Audit = func(details string) {
		people.Audit(settings, event.Change{Action: "operator", Details: details})
		fmt.Printf("In %s: %s.\n", settings.DataDir, details)
	}
	return people.ExplainPermission(do(operators, settings))
}

type passwordCmd struct {
	loginPlace
	Name string `arg:"" optional:"" default:"owner" help:"An operator. The default is the owner, who logs in with no name."`
}

func (c *passwordCmd) Run(ctx context.Context) error {
	return c.with(func(operators login.Operators, settings config.Config) error {
		password, err := login.Ask(ctx, os.Stdin, os.Stderr)
		if err == nil {
			err = operators.SetPassword(ctx, c.Name, password)
		}
		if err == nil && c.DataDir == "" {
			fmt.Println(settings.Web.Directions(settings.DataDir))
		}
		return err
	})
}

type operatorsCmd struct {
	List   operatorsListCmd   `cmd:"" default:"withargs" help:"List them."`
	Add    operatorsAddCmd    `cmd:"" help:"Give somebody a login, with a password from the terminal or standard input."`
	Role   operatorsRoleCmd   `cmd:"" help:"Change what an operator may do."`
	Remove operatorsRemoveCmd `cmd:"" help:"End an operator's login, or the owner's."`
}

type oneOperator struct {
	loginPlace
	Name string `arg:"" help:"The name that they log in with."`
}

type operatorWithRole struct {
	oneOperator
	Role login.Role `arg:"" enum:"administrator,viewer" help:"administrator, or viewer, who can change nothing."`
}

type (
	operatorsListCmd   struct{ loginPlace }
	operatorsAddCmd    struct{ operatorWithRole }
	operatorsRoleCmd   struct{ operatorWithRole }
	operatorsRemoveCmd struct{ oneOperator }
)

func (c *operatorsListCmd) Run() error {
	return c.with(func(operators login.Operators, _ config.Config) error {
		list, err := operators.List()
		for _, operator := range list {
			fmt.Printf("%-13s  %s\n", operator.Role, operator.Name)
		}
		return err
	})
}

func (c *operatorsAddCmd) Run(ctx context.Context) error {
	return c.with(func(operators login.Operators, _ config.Config) error {
		password, err := login.Ask(ctx, os.Stdin, os.Stderr)
		if err != nil {
			return err
		}
		return operators.Add(ctx, login.Operator{Name: c.Name, Role: c.Role}, password)
	})
}

func (c *operatorsRoleCmd) Run(ctx context.Context) error {
	return c.with(func(operators login.Operators, _ config.Config) error {
		return operators.SetRole(ctx, c.Name, c.Role)
	})
}

func (c *operatorsRemoveCmd) Run(ctx context.Context) error {
	return c.with(func(operators login.Operators, _ config.Config) error { return operators.Remove(ctx, c.Name) })
}
