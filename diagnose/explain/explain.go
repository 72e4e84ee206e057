// Package explain says what an error line, a code, a variable or a cause means. TODO explain
package explain
