import { loadedLater } from '../common/loadedLater';

export const AgentScreen = loadedLater(async () => (await import('../agent/AgentScreen')).AgentScreen);
export const SettingsScreen = loadedLater(async () => (await import('../settings/SettingsScreen')).SettingsScreen);
export const ArrivalDialog = loadedLater(async () => (await import('../arrival/ArrivalDialog')).ArrivalDialog);
export const DroppedKeys = loadedLater(async () => (await import('../agent/secrets/DroppedKeys')).DroppedKeys);
