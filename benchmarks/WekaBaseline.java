import java.io.FileReader;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import weka.classifiers.functions.SMO;
import weka.core.Attribute;
import weka.core.FastVector;
import weka.core.Instance;
import weka.core.Instances;

/**
 * Runs WEKA's SMO on one fold's BR and LP problems.
 *
 * <p>Arguments: an ARFF file of features, a file with each row's labels as a 0/1 string, the number
 * of training rows (which come first), and the output file. Each output line holds a test row's BR
 * labels, its LP labels, and the probabilities of the training label sets in sorted order. Prints
 * the CPU seconds spent on fitting and predicting.
 */
public class WekaBaseline {
  public static void main(String[] arguments) throws Exception {
    Instances features = new Instances(new FileReader(arguments[0]));
    List<String> labels = java.nio.file.Files.readAllLines(java.nio.file.Path.of(arguments[1]));
    int trainingRows = Integer.parseInt(arguments[2]);
    String[] lines = new String[labels.size() - trainingRows];
    Arrays.fill(lines, "");
    double start = cpuSeconds();

    for (int label = 0; label < labels.get(0).length(); label++) {
      List<String> classes = new ArrayList<>();
      for (String labelSet : labels) classes.add(labelSet.substring(label, label + 1));
      appendPredictions(features, classes, trainingRows, false, "", lines);
    }
    appendPredictions(features, labels, trainingRows, false, " ", lines);
    appendPredictions(features, labels, trainingRows, true, " ", lines);

    System.out.println(cpuSeconds() - start);
    try (PrintWriter output = new PrintWriter(arguments[3])) {
      for (String line : lines) output.println(line);
    }
  }

  static void appendPredictions(
      Instances features, List<String> classes, int trainingRows, boolean probabilities,
      String separator, String[] lines) throws Exception {
    FastVector values = new FastVector();
    for (String value : new TreeSet<>(classes.subList(0, trainingRows))) values.addElement(value);
    if (values.size() == 1) {
      String constant = probabilities ? "1" : classes.get(0);
      for (int row = 0; row < lines.length; row++) lines[row] += separator + constant;
      return;
    }
    Instances data = new Instances(features);
    data.insertAttributeAt(new Attribute("class", values), data.numAttributes());
    data.setClassIndex(data.numAttributes() - 1);
    for (int row = 0; row < trainingRows; row++) data.instance(row).setClassValue(classes.get(row));

    SMO smo = new SMO();
    smo.setBuildLogisticModels(probabilities);
    smo.buildClassifier(new Instances(data, 0, trainingRows));
    for (int row = 0; row < lines.length; row++) {
      Instance instance = data.instance(trainingRows + row);
      lines[row] += separator + (probabilities
          ? Arrays.toString(smo.distributionForInstance(instance)).replaceAll("[\\[\\] ]", "")
          : values.elementAt((int) smo.classifyInstance(instance)));
    }
  }

  static double cpuSeconds() {
    var system = ManagementFactory.getOperatingSystemMXBean();
    return ((com.sun.management.OperatingSystemMXBean) system).getProcessCpuTime() / 1e9;
  }
}
