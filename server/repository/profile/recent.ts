const KEPT = 50;

/** Remembers the latest answers about commits, which never change. A failure is not remembered. */
export class Recent<T> {
  private readonly answers = new Map<string, Promise<T>>();

  get(question: unknown, find: () => Promise<T>): Promise<T> {
    const key = JSON.stringify(question);
    const known = this.answers.get(key);
    if (known) return known;
    const answer = find();
    answer.catch(() => this.answers.delete(key));
    this.answers.set(key, answer);
    for (const oldest of [...this.answers.keys()].slice(0, -KEPT)) this.answers.delete(oldest);
    return answer;
  }
}
