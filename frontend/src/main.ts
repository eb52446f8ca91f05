// This script stays small, so that Go is listing the agents while React and the screens are being parsed.
import '@fontsource-variable/inter/wght.css';
import './styles/tokens.css';
import './styles/base.css';

import { ListAgents } from '@wails/go/app/FrameService';
import { CheckLaunch } from '@wails/go/app/LaunchService';
import { keepDropsFromNavigating } from './common/drops';
import { preload } from './common/preload';

keepDropsFromNavigating();

// One render, with the agents and the font at hand, is quicker than several on the way there. A slow start still gets its spinner.
const patience = 250;
const styled = new Promise((resolve) => window.addEventListener('load', resolve));
const firstScreen = Promise.all([
  preload(CheckLaunch).then(({ identity }) => identity && preload(ListAgents)),
  styled.then(() => document.fonts.load("1em 'Inter Variable'")),
]).catch(() => undefined); // shown by the screen that takes up the call
const ready = Promise.race([firstScreen, new Promise((giveUp) => setTimeout(giveUp, patience))]);

void import('./render').then(({ render }) => ready.then(render));
