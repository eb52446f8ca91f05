import { asSentence } from '../../common/errors';

/** Words a relay that is not connected. */
export function stillTrying(problem: string) {
  return problem === '' ? 'Connecting…' : `${asSentence(problem)} It goes on trying.`;
}
