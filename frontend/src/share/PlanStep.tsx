import type { agent } from '@wails/go/models';
import { Fragment } from 'react';
import { count } from '../common/format';
import { Card, Checkbox, LongList, Names, Notice, Row, Section, Untrusted } from '../components';

export function PlanStep({
  plan,
  withPrivate,
  agreed,
  onAgree,
}: {
  plan: agent.SharePlan;
  withPrivate: boolean;
  agreed: boolean;
  onAgree: (agreed: boolean) => void;
}) {
  const { leaks } = plan;
  return (
    <>
      {leaks.length > 0 && (
        <>
          <Notice tone="danger" title="Anyone with the copy could read these keys">
            They are in parts of the file that are not sealed.
            {leaks.some(({ history }) => history) &&
              ' Go back and leave out its history to remove those that are in it.'}
          </Notice>
          <LongList items={leaks} first={4}>
            {({ what, where }) => <Row title={<Untrusted text={what} />} description={<Untrusted text={where} />} />}
          </LongList>
          <Checkbox label="Share it anyway, with these keys readable" checked={agreed} onChange={onAgree} />
        </>
      )}
      {plan.private !== '' && (
        <Notice
          tone={withPrivate ? 'warning' : 'info'}
          title={withPrivate ? 'The password opens its private content' : 'Its private content stays here'}
        >
          {withPrivate
            ? `Whoever has the copy and the password can read its ` +
              `${plan.private === 'workspace' ? 'history, files and memory' : 'history'}.`
            : `The copy has no history${plan.private === 'workspace' ? ', and its files and memory are empty' : ''}.`}
        </Notice>
      )}
      <Section title="Sealed in the copy">
        {plan.secrets.length > 0 ? <Names names={plan.secrets} /> : <p className="muted">No secrets.</p>}
      </Section>
      {plan.left_out.length > 0 && (
        <Section title="Left out">
          <Names names={plan.left_out} />
        </Section>
      )}
      <Section title="Readable by anyone who gets the file">
        <Card padded>
          <dl className="readable">
            {plan.readable.map(({ title, rows }, index) => (
              <Fragment key={index}>
                <dt>
                  <Untrusted text={title} />
                </dt>
                <dd>{count(rows, 'item')}</dd>
              </Fragment>
            ))}
          </dl>
        </Card>
      </Section>
    </>
  );
}
