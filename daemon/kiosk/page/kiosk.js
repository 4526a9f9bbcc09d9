const words = {
  look: 'Look at the camera',
  closer: 'Come closer',
  pin: 'Enter your PIN',
  welcome: 'Welcome',
  not_recognised: 'Not recognised',
  try_again: 'Try again in a moment',
  out_of_service: 'Out of service',
};
const outcomes = {
  accepted: 'Look at the camera',
  wrong: 'Wrong PIN',
  too_many: 'Too many tries. Try later',
  no_face: 'Look at the camera, then OK',
  refused: 'The PIN cannot be checked',
};
const longestPIN = 12;
// Somebody who looks down at the keys is lost from view for a moment.
const padLingers = 4000;

const element = id => document.getElementById(id);
let typed = '';
let padUntil = 0;

async function ask(path, options) {
  const response = await fetch(path, {...options, signal: AbortSignal.timeout(5000)});
  return response.json();
}

function show({say, name, jpeg}) {
  if (say === 'pin') {
    padUntil = performance.now() + padLingers;
  } else if ((say === 'look' || say === 'closer') && performance.now() < padUntil) {
    say = 'pin';
  } else {
    padUntil = 0;
    type('');
  }
  document.body.dataset.say = say;
  element('words').textContent = words[say];
  element('name').textContent = name ?? '';
  element('pad').hidden = say !== 'pin';
  element('mirror').hidden = !jpeg;
  if (jpeg) element('mirror').src = 'data:image/jpeg;base64,' + jpeg;
}

function type(digits) {
  typed = digits;
  element('typed').textContent = '●'.repeat(digits.length);
}

async function submit() {
  const body = typed;
  type('');
  const {outcome} = await ask('pin', {method: 'POST', body}).catch(() => ({outcome: 'refused'}));
  if (outcome === 'no_face') typed = body;
  element('typed').textContent = outcomes[outcome];
}

function press(key) {
  if (element('pad').hidden) return;
  padUntil = performance.now() + padLingers;
  if (key === 'Enter' && typed) submit();
  else if (key === 'Backspace') type(typed.slice(0, -1));
  else if (/^\d$/.test(key) && typed.length < longestPIN) type(typed + key);
}

for (const button of document.querySelectorAll('button')) {
  button.addEventListener('click', () => press(button.value || button.textContent));
}
document.addEventListener('keydown', event => {
  if (event.key === 'Enter') event.preventDefault(); // it would also click the last key that was touched
  press(event.key);
});
document.addEventListener('contextmenu', event => event.preventDefault());

for (;;) {
  const screen = await ask('screen').catch(() => ({say: 'out_of_service'}));
  show(screen);
  if (!screen.jpeg) await new Promise(resolve => setTimeout(resolve, 1000));
}
