package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"filippo.io/age"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"facegate/daemon/broker"
	"facegate/daemon/fleet/fleetpb"
	"facegate/internal/event"
)

// A request is signed and encrypted as a list is. It names the key to which the door encrypts its
// reply, so that not even another door can read that.
const (
	kindRequest kind = "facegate fleet 1: request"

	replyTimeout = 10 * time.Second
	// maxRequests is how many a door works on at once. It drops others.
	maxRequests = 4
)

// ErrNoReply means that a door did not reply in time.
var ErrNoReply = errors.New("the door does not reply: it may be offline or on an older release, " +
	"or the broker's ACL may lack facegate/<door>/reply")

func requestTopic(door string) string { return "facegate-fleet/request/" + door }

func replyTopic(door string) string { return event.Topics(door).Under("reply") }

// A Handler answers one of the publisher's requests.
type Handler func(context.Context, *fleetpb.Request) (*fleetpb.Reply, error)

// Handle makes the door answer the publisher's requests. Call it before Run.
func (f *Follower) Handle(handler Handler) { f.handler = handler }

// answerRequests uses the bulk connection, so that no event waits behind a reply.
func (f *Follower) answerRequests(ctx context.Context) {
	envelopes, cancel := receive(ctx, f.client.SubscribeBulk, requestTopic(f.id))
	defer cancel()
	var answering errgroup.Group
	answering.SetLimit(maxRequests)
	for {
		select {
		case <-ctx.Done():
			_ = answering.Wait() // the publisher notices a failure by the missing reply
			return
		case message := <-envelopes:
			answering.TryGo(func() error { return f.answer(ctx, message.Payload) })
		}
	}
}

func (f *Follower) answer(ctx context.Context, envelope []byte) error {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	var request fleetpb.Request
	data, err := f.list.Load().key.open(kindRequest, envelope)
	if err != nil || proto.Unmarshal(data, &request) != nil || request.Door != f.id {
		return errDamaged
	}
	recipient, err := age.ParseHybridRecipient(request.Recipient)
	if err != nil {
		return err
	}
	reply, err := f.handler(ctx, &request)
	if err != nil {
		reply = &fleetpb.Reply{Error: err.Error()}
	}
	if data, err = proto.Marshal(reply); err != nil {
		return err
	}
	sealed := &fleetpb.SealedReply{Id: request.Id}
	if sealed.Ciphertext, err = encrypt(data, recipient); err != nil {
		return err
	}
	if data, err = proto.Marshal(sealed); err != nil {
		return err
	}
	return f.client.PublishBulk(ctx, broker.Message{Topic: replyTopic(f.id), Payload: data})
}

// A Caller sends the publisher's requests. It is safe for concurrent use.
type Caller struct {
	dir      string
	client   *broker.Client
	identity *age.HybridIdentity // in memory only
	waiting  sync.Map            // a channel for the ciphertext, by reply topic and request id
}

// NewCaller uses the keys in dir. It hears replies only after Listen.
func NewCaller(dir string, client *broker.Client) (*Caller, error) {
	identity, err := age.GenerateHybridIdentity()
	return &Caller{dir: dir, client: client, identity: identity}, err
}

// Listen subscribes to the doors' replies.
func (c *Caller) Listen() (cancel func()) {
	return c.client.Subscribe(replyTopic("+"), func(message broker.Message) {
		var sealed fleetpb.SealedReply
		if proto.Unmarshal(message.Payload, &sealed) != nil {
			return
		}
		if replies, found := c.waiting.LoadAndDelete(message.Topic + string(sealed.Id)); found {
			replies.(chan []byte) <- sealed.Ciphertext
		}
	})
}

// Call asks the request's door the request's question. It fills in the other fields.
func (c *Caller) Call(ctx context.Context, request *fleetpb.Request) (*fleetpb.Reply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, replyTimeout, ErrNoReply)
	defer cancel()
	request.Id = []byte(rand.Text())
	request.Recipient = c.identity.Recipient().String()
	key := replyTopic(request.Door) + string(request.Id)
	replies := make(chan []byte, 1)
	c.waiting.Store(key, replies)
	defer c.waiting.Delete(key)
	if err := c.send(ctx, request); err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case ciphertext := <-replies:
		var reply fleetpb.Reply
		if data, err := decrypt(ciphertext, c.identity); err != nil || proto.Unmarshal(data, &reply) != nil {
			return nil, errors.New("the door's reply is damaged")
		} else if reply.Error != "" {
			return nil, errors.New(reply.Error)
		}
		return &reply, nil
	}
}

func (c *Caller) send(ctx context.Context, request *fleetpb.Request) error {
	ring, err := readKeyring(c.dir)
	if err != nil {
		return err
	}
	data, err := proto.Marshal(request)
	if err != nil {
		return err
	}
	if data, err = ring.seal(kindRequest, data); err != nil {
		return err
	}
	return c.client.Publish(ctx, broker.Message{Topic: requestTopic(request.Door), Payload: data})
}
