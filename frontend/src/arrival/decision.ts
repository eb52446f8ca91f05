import type { app, claim } from '@wails/go/models';

/** What the second step collects. */
export interface Choices {
  sharePassword: string;
  skipPassword: boolean;
  lockPassword: string;
  keepDid: boolean;
  keepKey: boolean;
  keepAutostart: boolean;
  keepAuthorized: boolean;
}

export const noChoices: Choices = {
  sharePassword: '',
  skipPassword: false,
  lockPassword: '',
  keepDid: false,
  keepKey: false,
  keepAutostart: false,
  keepAuthorized: false,
};

interface Decision {
  claims: boolean;
  ready: boolean;
  label: string;
  answers: app.Answers;
}

/** A choice whose tick is no longer on screen does not count. */
export function decide(file: claim.Inspection, choices: Choices, insistOnClaim = false): Decision {
  const keepsDid = file.may_keep_did && choices.keepDid;
  const claims = insistOnClaim || (file.needs_claim && !keepsDid);
  const wantsPassword = file.takes_share_password && !choices.skipPassword;
  return {
    claims,
    ready:
      (!wantsPassword || choices.sharePassword !== '') && (!file.needs_lock_password || choices.lockPassword !== ''),
    label: `${claims ? 'Claim' : 'Accept'} ${file.read_only ? 'a Copy…' : '& Open'}`,
    answers: {
      review_token: file.review_token,
      share_password: wantsPassword ? choices.sharePassword : '',
      lock_password: choices.lockPassword,
      copy_to: '',
      keep_did: !claims && keepsDid,
      keep_key: !claims && choices.keepKey,
      keep_autostart: claims && choices.keepAutostart,
      keep_authorized: claims && choices.keepAuthorized,
    },
  };
}
