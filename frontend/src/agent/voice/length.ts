import { count } from '../../common/format';

export const lengthOf = (seconds: number) => (seconds % 60 === 0 ? count(seconds / 60, 'minute') : count(seconds, 'second'));
