package daemon

import (
	"cmp"
	"context"
	"log/slog"

	"facegate/daemon/fleet"
	"facegate/daemon/pipeline"
	"facegate/internal/people/access"
	"facegate/models"
)

// openPeople sets the first gallery, and returns what keeps it up to date.
func (in *instance) openPeople() (follow func(context.Context), err error) {
	if store := in.resources.store; store != nil {
		in.useModel(store.Model())
		return func(ctx context.Context) { store.Watch(ctx, in.useModel) }, nil
	}
	c := in.resources.config
	if in.follower, err = fleet.NewFollower(c.Fleet, in.outputs.broker, c.Door, c.DataDir, in.useModel); err != nil {
		return nil, err
	}
	in.useModel(cmp.Or(in.follower.Model(), &models.Model{}))
	return in.follower.Run, nil
}

func (in *instance) peopleCount() int { return len(in.gallery.Load().Model.People) }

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
