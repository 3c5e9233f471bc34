/** A part of what a run stored can't be read. */
export interface Damage {
  message: string;
  /** The stored file that is damaged. Null if it is an event, and then nothing can be done with the run but delete it. */
  blob: string | null;
}

export const isUnreadable = ({ damage }: { damage?: Damage }): boolean => damage?.blob === null;
