package daemon

import (
	"cmp"
	"context"
	"log/slog"

	"facegate/daemon/fleet"
	"facegate/daemon/fleet/console"
	"facegate/daemon/pipeline"
	"facegate/internal/people/access"
	"facegate/models"
)

// openPeople loads who is enrolled, and returns what keeps that up to date.
func (in *instance) openPeople() (follow func(context.Context), err error) {
	c, store := in.resources.config, in.resources.store
	switch {
	case c.Fleet.Publisher:
		in.console, err = console.New(fleet.PublisherDir(c.DataDir), in.outputs.broker, in.outputs.audit)
		return func(ctx context.Context) { in.console.Run(ctx, store) }, err
	case store != nil:
		in.useModel(store.Model())
		return func(ctx context.Context) { store.Watch(ctx, in.useModel) }, nil
	}
	if in.follower, err = fleet.NewFollower(c.Fleet, in.outputs.broker, c.Door, c.DataDir, in.useModel); err != nil {
		return nil, err
	}
	console.Answer(in.follower, in.outputs.audit, in)
	in.useModel(cmp.Or(in.follower.Model(), &models.Model{}))
	return in.follower.Run, nil
}

func (in *instance) people() []models.Person {
	if in.console != nil {
		return in.resources.store.People()
	}
	return in.gallery.Load().Model.People
}

// useModel makes the model's people the ones who are recognised from the next frame on.
func (in *instance) useModel(model *models.Model) {
	old := in.gallery.Load()
	if old != nil && old.Model == model {
		return
	}
	in.gallery.Store(pipeline.PrepareGallery(model, in.resources.params, in.refusal))
	enrolled := make(map[string]bool, len(model.People))
	for i := range model.People {
		enrolled[model.People[i].ID] = true
	}
	in.pictures.KeepOnly(func(person string) bool { return enrolled[person] })
	if old == nil {
		return
	}
	slog.Info("the gallery has changed", "people", len(model.People))
	// People also leave by a deleted folder or a fleet's new model, and their snapshots go with them.
	for i := range old.Model.People {
		if id := old.Model.People[i].ID; !enrolled[id] {
			in.outputs.Forget(id)
		}
	}
}

// refusal says why a recognised person may not pass, and is empty if they may.
func (in *instance) refusal(person *models.Person) string {
	if in.follower != nil {
		return in.follower.Refusal(person.ID, in.WallClock(), access.ClockSet())
	}
	return person.Rules.Refusal(in.WallClock(), access.ClockSet(), in.resources.config.Door)
}
