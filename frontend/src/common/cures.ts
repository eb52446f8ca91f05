import type { fault } from '@wails/go/models';
import { createContext } from 'react';

/** Where in the window a cure's step is taken. */
export interface Place {
  /** They follow the cure's goal, as in "To raise the cap, …". */
  words: string;
  /** A tab of the agent on screen, or a page of Settings. */
  tab?: string;
  page?: string;
  label?: string;
}

const tab = (value: string, label: string): Place => ({ tab: value, label, words: `go to the agent’s ${label} tab` });
const page = (value: string, label: string): Place => ({ page: value, label, words: `go to ${label}, in Settings` });
const review: Place = { words: 'select it in the sidebar' };

/** By the action of each cure in the backend. Null leaves it out. A Go test in `app` finds those that are missing. */
export const places: Record<string, Place | null> = {
  accept: review,
  'access add': tab('identity', 'Identity'),
  'access list': tab('identity', 'Identity'),
  authorize: tab('security', 'Security'),
  'backup daily': page('backup', 'Backup'),
  claim: review,
  'daemons key': { words: 'run “keyward daemons key”' },
  'daemons list': page('daemons', 'Daemons'),
  'daemons trust': page('daemons', 'Daemons'),
  doctor: page('checklist', 'Checklist'),
  files: tab('setup', 'Setup'),
  'filters list': tab('setup', 'Setup'),
  'fleet folders': page('folders', 'Folders'),
  'fleet health': page('health', 'Health'),
  'identity card': page('identity', 'Identity'),
  'identity fetch': page('identity', 'Identity'),
  'identity import': page('identity', 'Identity'),
  'identity show': page('identity', 'Identity'),
  inbox: tab('inbox', 'Inbox'),
  'lock change': tab('security', 'Security'),
  'lock remove': tab('security', 'Security'),
  'lock set': tab('security', 'Security'),
  'mcp list': tab('setup', 'Setup'),
  'mcp login': tab('setup', 'Setup'),
  'mcp sandbox': tab('setup', 'Setup'),
  'package list': tab('setup', 'Setup'),
  'permit caps': tab('permissions', 'Permissions'),
  'permit command': tab('setup', 'Setup'),
  'workspace add': tab('permissions', 'Permissions'),
  'permit connection': tab('permissions', 'Permissions'),
  'permit host': tab('permissions', 'Permissions'),
  'permit show': tab('permissions', 'Permissions'),
  places: tab('identity', 'Identity'),
  'private off': tab('security', 'Security'),
  'private on': tab('security', 'Security'),
  'private passphrase': tab('security', 'Security'),
  'private relay': tab('security', 'Security'),
  'private status': tab('security', 'Security'),
  'provider add': page('providers', 'Providers'),
  'provider edit': page('providers', 'Providers'),
  'provider test': page('providers', 'Providers'),
  'provider list': page('providers', 'Providers'),
  'provider use': tab('chat', 'Chat'),
  rekey: tab('security', 'Security'),
  relay: page('daemons', 'Daemons'),
  'secret list': tab('secrets', 'Secrets'),
  'secret restore': tab('secrets', 'Secrets'),
  'secret set': tab('secrets', 'Secrets'),
  'tools list': tab('setup', 'Setup'),
  'timer list': tab('setup', 'Setup'),
  'media set': tab('permissions', 'Permissions'),
  'media show': tab('permissions', 'Permissions'),
  'voice set': tab('permissions', 'Permissions'),
  'workspace encrypt': tab('permissions', 'Permissions'),
  unlock: { words: 'use the notice at the top of the agent’s screen' },

  // The screen that meets the failure has a field, a tick box or a button for it.
  '--address': null,
  '--downgrade': null,
  '--drop-unopened': null,
  '--force': null,
  '--gateway-agent': null,
  '--gateway-key-file': null,
  '--lock-file': null,
  '--other-password-file': null,
  '--out': null,
  '--overwrite-edits': null,
  '--password-file': null,
  '--prefer': null,
  '--remote-keyward': null,
  '--tls-cert': null,
  '--to': null,
  '--yes': null,
  'config set': null,
  inspect: null,

  // Only the command line does these.
  '--allow': null,
  '--base-url': null,
  '--owner': null,
  '--raw': null,
  '--replace': null,
  'card show': null,
  'config get': null,
  'gateway bans': null,
  'identity follow': null,
  'package build': null,
  'package verify': null,
  'secret get': null,
};

/** The tab or the page that is showing, and the way to another. */
export interface Here {
  tab?: string;
  page?: string;
  /** Missing in a dialog, where leaving would lose what was typed. */
  go?: (place: Place) => void;
}

export const Whereabouts = createContext<Here>({});

/** An error, or a problem in a report. */
export interface Advised {
  hint: string;
  cure?: fault.Cure;
}

const isAt = (here: Here, place: Place) => place.label !== undefined && place.tab === here.tab && place.page === here.page;

/** What to do, in whole sentences, and the first place to go for it. Nobody is sent to where they are. */
export function advise({ hint, cure }: Advised, here: Here = {}): { text: string; destination?: Place } {
  const steps: { goal: string; place: Place }[] = [];
  for (let step = cure; step; step = step.next) {
    const place = places[step.action];
    if (place && !isAt(here, place) && !steps.some((earlier) => earlier.place.words === place.words)) {
      steps.push({ goal: step.goal, place });
    }
  }
  return {
    text: [hint, ...steps.map(({ goal, place }) => `To ${goal}, ${place.words}.`)].join(' ').trim(),
    // A tab is within reach only while an agent is on screen.
    destination: steps.find(({ place }) => place.page ?? (place.tab && here.tab))?.place,
  };
}
