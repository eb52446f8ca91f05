// Joins LiveKit's agents library to the control channel. Change the model here.
import { llm, voice } from '@livekit/agents';
import { realtime } from '@livekit/agents-plugin-openai';

/**
 * The tools do nothing in this process: each call goes to Keyward.
 * @param {import('./control.js').Control} control
 * @param {import('./control.js').Brief} brief
 */
export function agentFor(control, brief) {
  const tools = brief.tools.map(({ name, description, parameters }) =>
    llm.tool({
      name,
      description,
      parameters,
      execute: async (args) => {
        const { text, failed } = await control.call(name, args);
        if (failed) throw new llm.ToolError(text);
        return text;
      },
    }),
  );
  return new voice.Agent({ instructions: `${brief.instructions}\n\nYou are speaking aloud. Keep your answers short.`, tools });
}

/** @param {import('./control.js').Control} control */
export function sessionFor(control) {
  // The model itself hears when a turn ends. LiveKit's hosted detectors would need the API secret.
  const session = new voice.AgentSession({ llm: new realtime.RealtimeModel(), vad: null, turnHandling: { turnDetection: 'realtime_llm' } });
  session.on(voice.AgentSessionEventTypes.ConversationItemAdded, ({ item }) => {
    if (item.type === 'message' && (item.role === 'user' || item.role === 'assistant')) {
      control.transcript(item.role, item.textContent ?? '');
    }
  });
  session.on(voice.AgentSessionEventTypes.MetricsCollected, ({ metrics }) => {
    if ('totalTokens' in metrics && metrics.totalTokens) control.usage(metrics.totalTokens);
  });
  session.on(voice.AgentSessionEventTypes.Close, () => control.bye());
  return session;
}
